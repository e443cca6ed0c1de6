#include "core/analysis/loops.h"

#include <map>
#include <utility>

#include "core/analysis/source.h"

namespace tidemark {
namespace {

constexpr std::size_t kLeastTurns = 3;

/// Adds the first turn, which no jump leads to, if it starts as the second does.
void addFirstTurn(const Device& device, std::vector<BlockId>& starts) {
  for (BlockId id = device.blocksBornBefore(1); id < starts.front(); ++id) {
    if (device.blocks[id].stack != device.blocks[starts.front()].stack) continue;
    starts.insert(starts.begin(), id);
    return;
  }
}

/// Counts the last turn as being as long as the others.
bool coversMost(const std::vector<BlockId>& starts, std::size_t allocations) {
  const std::size_t covered =
      std::size_t{starts.back() - starts.front()} * starts.size() / (starts.size() - 1);
  return starts.size() >= kLeastTurns && 2 * covered >= allocations;
}

/// Whether most of the stretch is made of gaps of one length.
bool isRegular(const std::vector<BlockId>& starts) {
  std::vector<std::int64_t> gaps;
  for (std::size_t i = 1; i < starts.size(); ++i) gaps.push_back(starts[i] - starts[i - 1]);
  std::ranges::sort(gaps);
  const std::int64_t usual = gaps[(gaps.size() - 1) / 2];
  const auto regular =
      std::ranges::count_if(gaps, [&](std::int64_t gap) { return 10 * std::abs(gap - usual) <= usual; });
  return 10 * regular >= 6 * std::ssize(gaps) && 2 * regular * usual >= starts.back() - starts.front();
}

}  // namespace

Jump jumpBetween(const Source& source, StackId from, StackId to) {
  const StackTable& stacks = source.stacks;
  const Roles& roles = source.roles();
  if (roles[from].root != roles[to].root) return {};
  const Outline* left = &roles.outline(roles[from].outline);
  const Outline* right = &roles.outline(roles[to].outline);
  while (left->depth > right->depth) left = &roles.outline(left->caller);
  while (right->depth > left->depth) right = &roles.outline(right->caller);
  if (left == right) return {};
  while (left->caller != right->caller) {
    left = &roles.outline(left->caller);
    right = &roles.outline(right->caller);
  }
  const Frame& before = stacks.frame(left->frame);
  const Frame& after = stacks.frame(right->frame);
  const bool sameFunction = before.file == after.file && before.function == after.function;
  return {right->depth, right->frame, sameFunction && after.line < before.line};
}

std::vector<BlockId> findLoopInStacks(const Source& source) {
  const Device& device = source.device;
  const Roles& roles = source.roles();
  // Ordered outermost first: by depth, then, for loops nested in one function, by the line jumped to.
  std::map<std::tuple<std::uint32_t, std::int32_t, FrameId>, std::vector<BlockId>> loops;
  HashMap<std::uint64_t, Jump> jumps;
  HashMap<OutlineId, StackId> firstInModule;  // by the caller of the outermost module
  HashMap<StringId, StackId> previousByThread;
  std::size_t allocations = 0;
  for (BlockId id = device.blocksBornBefore(1); id < device.blocks.size(); ++id) {
    const StackId stack = device.blocks[id].stack;
    const StackRole& role = roles[stack];
    if (role.role == Role::Setup) continue;
    ++allocations;
    if (StackTable::isPlaceholder(stack)) continue;
    const StackId previous = std::exchange(previousByThread[role.root], stack);
    const bool inModule = role.moduleCall != kEmptyStack;
    const Outline& moduleCall = roles.outline(roles[role.moduleCall].outline);
    if (inModule) firstInModule.try_emplace(moduleCall.caller, stack);
    const auto [known, added] = jumps.try_emplace(pairKey(previous, stack));
    if (added) known->second = jumpBetween(source, previous, stack);
    const Jump& jump = known->second;
    if (!jump.backward) continue;
    // Within a model, a loop runs over layers, unless it leads back to the model's very first allocation.
    if (inModule && jump.depth >= moduleCall.depth && firstInModule[moduleCall.caller] != stack) continue;
    loops[{jump.depth, source.stacks.frame(jump.target).line, jump.target}].push_back(id);
  }
  for (auto& [key, starts] : loops) {
    if (starts.size() + 1 < kLeastTurns) continue;
    addFirstTurn(device, starts);
    if (coversMost(starts, allocations)) return starts;
  }
  return {};
}

std::vector<BlockId> findLoopInSequence(const Source& source) {
  const Device& device = source.device;
  const BlockId first = device.blocksBornBefore(1);
  const Roles& roles = source.roles();
  HashMap<std::pair<StackId, Bytes>, std::vector<BlockId>> occurrences;
  std::size_t allocations = 0;
  for (BlockId id = first; id < device.blocks.size(); ++id) {
    const Block& block = device.blocks[id];
    if (roles[block.stack].role == Role::Setup) continue;
    ++allocations;
    occurrences[{block.stack, StackTable::isPlaceholder(block.stack) ? block.requested : 0}].push_back(id);
  }
  // What is allocated once a turn recurs at even gaps. So does what is allocated once a layer, but more
  // often; and what is allocated every Nth turn, but that is seldom more than one thing.
  std::map<std::size_t, std::vector<const std::vector<BlockId>*>> byTurns;
  for (const auto& [token, starts] : occurrences) {
    if (starts.size() >= kLeastTurns && coversMost(starts, allocations) && isRegular(starts)) {
      byTurns[starts.size()].push_back(&starts);
    }
  }
  if (byTurns.empty()) return {};
  auto chosen = std::ranges::find_if(byTurns, [](const auto& entry) { return entry.second.size() > 1; });
  if (chosen == byTurns.end()) chosen = std::prev(chosen);
  return **std::ranges::min_element(chosen->second, {}, [](const auto* starts) { return starts->front(); });
}

}  // namespace tidemark
