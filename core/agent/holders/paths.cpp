#include "core/agent/holders/paths.h"

namespace tidemark::agent {
namespace {

using Link = Walk::Link;
using Role = StepNames::Role;

constexpr std::uint32_t kDeepest = 32;
constexpr std::size_t kMostPaths = 20'000;
constexpr std::size_t kLongestCycle = 200;

/// "<cycle: Node.parent.children[*]>", where the steps lead back to the start; else "<unnamed Node>".
std::string describeUnnamed(const Walk& walk, StepNames& steps, Walk::Index at) {
  const Walk::Reached& start = walk.reached[at];
  const Walk::Root& root = walk.roots[start.from];
  std::string text(Object::borrowed(start.object()).type().name());
  if (root.closesCycle == Walk::kNone) {
    // A tensor that C++ holds keeps its Python object alive.
    return findBase(typeOf(start.object()), "torch._C.TensorBase") ? std::string(live::kNoPythonHolder)
                                                                   : "<unnamed " + text + ">";
  }

  std::vector<Walk::Reached> cycle{{start.address, root.closesCycle, root.closingLink, Walk::Is::Object}};
  while (cycle.back().from != at) cycle.push_back(walk.reached[cycle.back().from]);
  StepNames::Step step;
  for (const Walk::Reached& each : cycle | std::views::reverse) {
    step = steps.between(each.from, step.role, each);
    if (text.size() + step.text.size() > kLongestCycle) return "<cycle: " + text + "…>";
    text += step.text;
  }
  return "<cycle: " + text + ">";
}

}  // namespace

std::uint32_t Paths::extend(std::uint32_t parent, const std::string& step, const PyObject* owner) {
  if (step.empty()) return parent;
  std::pair key(parent, step);
  if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
  // A linked list takes the same step from the same class again and again. That is one path.
  for (std::uint32_t earlier = parent; earlier != 0 && step.starts_with('.');
       earlier = paths_[earlier].parent) {
    if (paths_[earlier].owner == owner && paths_[earlier].step == step) return earlier;
  }
  if (paths_[parent].depth == kDeepest || paths_.size() > kMostPaths) return parent;
  paths_.push_back({parent, paths_[parent].depth + 1, step, owner});
  withRecorder([&](Recorder& recorder) { recorder.ring.write(live::Holder{parent}, step); });
  return numbers_[std::move(key)] = paths_.size() - 1;
}

std::vector<live::Field> Paths::name(const Walk& walk, CodeNames& names) {
  struct Named {
    std::uint32_t path = 0;
    Role role = Role::Plain;
  };
  // Of all that was reached, few lead to a block.
  MappedMap<Walk::Index, Named> named;
  MappedVector<Walk::Index> needed;
  for (const Walk::Find& find : walk.finds) {
    for (Walk::Index at = find.at; named.try_emplace(at).second; at = walk.reached[at].from) {
      needed.push_back(at);
      if (walk.reached[at].isRoot()) break;
    }
  }
  // What leads to something was reached before it.
  std::ranges::sort(needed);

  StepNames steps(walk, names);
  HashMap<std::uint32_t, std::size_t> sizes;
  for (const Walk::Index at : needed) {
    const Walk::Reached& reached = walk.reached[at];
    if (reached.link == Link::Globals) {
      named[at].role = Role::Globals;
    } else if (reached.isRoot()) {
      named[at].path = root(reached.link == Link::Unnamed ? describeUnnamed(walk, steps, at)
                                                          : walk.roots[reached.from].name);
      ++sizes[named[at].path];
    } else {
      const Walk::Reached& before = walk.reached[reached.from];
      const Named& from = named[reached.from];
      const StepNames::Step step = steps.between(reached.from, from.role, reached);
      const Walk::Reached& owner = from.role == Role::Attributes ? walk.reached[before.from] : before;
      named[at] = {
          extend(from.path, step.text, owner.is == Walk::Is::Object ? typeOf(owner.object()) : nullptr),
          step.role};
      if (!step.text.empty() || reached.is == Walk::Is::Tensor) ++sizes[named[at].path];
    }
  }
  reportSizes(sizes);

  std::vector<live::Field> holders;
  holders.reserve(walk.finds.size());
  for (const Walk::Find& find : walk.finds) holders.push_back(named[find.at].path);
  return holders;
}

/// Only as they double, since each stays in the recording for good.
void Paths::reportSizes(const HashMap<std::uint32_t, std::size_t>& sizes) {
  for (const auto& [path, objects] : sizes) {
    if (path == 0 || objects < 2 * paths_[path].objects) continue;
    paths_[path].objects = objects;
    withRecorder([&](Recorder& recorder) { recorder.ring.write(live::HolderSize{path, objects}); });
  }
}

}  // namespace tidemark::agent
