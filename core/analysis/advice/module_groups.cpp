#include "core/analysis/advice/module_groups.h"

#include "core/base/text.h"

namespace tidemark {
namespace {

/// "layers.*.mlp" for "layers.3.mlp". The numbers within one layer, as of a Sequential, stay.
std::string patternOf(std::string_view name) {
  std::size_t start = 0;
  for (const auto part : std::views::split(name, '.')) {
    if (wholeNumber<int>(std::string_view(part))) return std::string(name).replace(start, part.size(), "*");
    start += part.size() + 1;
  }
  return std::string(name);
}

/// A loop calls its layers from one line, so their blocks follow each other with nothing between. A call ends
/// where the stack of the last of them is followed by that of the first.
void addCallsAmong(const Device& device, BlockId first, BlockId end, std::vector<ModuleGroups::Call>& calls) {
  const auto stackOf = [&](BlockId id) { return device.blocks[id].stack; };
  const auto lastMomentOf = [&](BlockId next) {
    return next < device.blocks.size() ? device.blocks[next].born - 1 : device.lastMoment();
  };
  StackId last = stackOf(end - 1);
  const auto oom = std::ranges::lower_bound(device.ooms, device.blocks[end - 1].born, {}, &Oom::moment);
  if (oom != device.ooms.end() && oom->moment <= lastMomentOf(end)) {
    // The last call was cut short. Of the stacks that come before the first's, a call's end is the last to be
    // seen.
    HashSet<StackId> seen;
    for (BlockId id = first + 1; id < end; ++id) {
      if (stackOf(id) == stackOf(first) && seen.insert(stackOf(id - 1)).second) last = stackOf(id - 1);
    }
  }
  for (BlockId id = first + 1, start = first; id <= end; ++id) {
    if (id == end || (stackOf(id) == stackOf(first) && stackOf(id - 1) == last))
      calls.push_back({std::exchange(start, id), id, lastMomentOf(id)});
  }
}

}  // namespace

ModuleGroups::ModuleGroups(const DeviceIndex& index) : index_(index) {
  HashMap<std::string, Group> known;
  const auto add = [&](ModuleId parent, const std::string& name) {
    const auto [entry, added] = known.try_emplace(name, names_.size());
    if (added) names_.push_back(name);
    parents_.push_back(parent);
    groups_.push_back(entry->second);
  };
  if (index.device.moduleCalls.empty()) {
    for (const FrameModules::Entry& entry : inferred_.emplace(index.stacks).modules)
      add(entry.parent,
          entry.caller == 0 ? entry.name : "the module called at " + index.sites.label(entry.caller));
    return;
  }
  for (const Module& module : index.recording->modules) {
    const std::string pattern = patternOf(index.stacks.text(module.name));
    add(module.parent, pattern == "*" ? std::string(index.stacks.text(module.className)) : pattern);
  }
}

ModuleId ModuleGroups::moduleOf(BlockId block) const {
  const Block& made = index_.device.blocks[block];
  return inferred_ ? inferred_->of[made.stack] : index_.recording->contexts[made.context].module;
}

std::vector<ModuleGroups::Group> ModuleGroups::around(BlockId block) const {
  std::vector<Group> groups;
  for (ModuleId module = moduleOf(block); parents_[module] != kNoModule; module = parents_[module])
    groups.push_back(groups_[module]);
  return groups;
}

std::vector<ModuleGroups::Call> ModuleGroups::callsOf(Group group) const {
  if (inferred_) return callsInStacks(group);
  const Device& device = index_.device;
  std::vector<Call> calls;
  for (const ModuleCall& call : device.moduleCalls) {
    if (call.backward || groups_[call.module] != group) continue;
    const Call each{device.blocksBornBefore(call.range.first + 1),
                    device.blocksBornBefore(call.range.last + 1), call.range.last};
    if (each.first < each.end && (calls.empty() || calls.back().end <= each.first)) calls.push_back(each);
  }
  return calls;
}

std::vector<ModuleGroups::Call> ModuleGroups::callsInStacks(Group group) const {
  const Device& device = index_.device;
  const Roles& roles = index_.roles();
  std::vector<std::uint8_t> isInside(groups_.size());
  for (ModuleId module(1); module < isInside.size(); ++module)
    isInside[module] = groups_[module] == group || isInside[parents_[module]];
  const auto isOfGroup = [&](BlockId id) {
    return id < device.blocks.size() && isInside[inferred_->of[device.blocks[id].stack]] &&
           !roles[device.blocks[id].stack].backward;
  };
  std::vector<Call> calls;
  for (BlockId id = device.blocksBornBefore(1); id < device.blocks.size(); ++id) {
    if (!isOfGroup(id)) continue;
    const BlockId first = id;
    while (isOfGroup(id)) ++id;
    addCallsAmong(device, first, id, calls);
  }
  return calls;
}

}  // namespace tidemark
