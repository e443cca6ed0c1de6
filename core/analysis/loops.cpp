#include "core/analysis/loops.h"

#include <map>
#include <utility>

#include "core/analysis/source.h"

namespace tidemark {
namespace {

constexpr std::size_t kLeastTurns = 3;

StackId placeOf(const Source& source, BlockId id) {
  return source.roles()[source.device.blocks[id].stack].place;
}

/// Adds the first turn, which no jump leads to, if it starts as the second does.
void addFirstTurn(const Source& source, std::vector<BlockId>& starts) {
  const Device& device = source.device;
  for (BlockId id = device.blocksBornBefore(1); id < starts.front(); ++id) {
    if (placeOf(source, id) != placeOf(source, starts.front())) continue;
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

/// Collects the allocations to which a loop went round.
class LoopJumps {
 public:
  explicit LoopJumps(const Source& source) : source_(source), roles_(source.roles()) {}

  void add(BlockId id) {
    const StackId stack = placeOf(source_, id);
    Thread& thread = threads_[roles_[stack].root];
    const StackId previous = std::exchange(thread.previous, stack);
    const Jump jump = between(previous, stack);
    if (const StackId call = roles_[stack].moduleCall; call != kEmptyStack) {
      // Within a model, a loop runs over layers, unless it leads back to the model's very first allocation.
      const Outline& model = roles_.outline(roles_[call].outline);
      StackId& first = firstInModel_.try_emplace(model.caller, stack).first->second;
      if (between(first, stack).backward) {
        std::erase_if(loops,
                      [&](const auto& loop) { return placeOf(source_, loop.second.front()) == first; });
        first = stack;
      }
      if (jump.backward && (jump.depth < model.depth || first == stack))
        loops[keyOf(jump.depth, jump.target)].push_back(id);
    } else if (jump.backward) {
      loops[keyOf(jump.depth, jump.target)].push_back(id);
    }
    addIfCalledAgain(thread, previous, id, jump.target == 0);
  }

  /// Outermost first: by depth, then, for loops nested in one function, by the line jumped to.
  using Key = std::tuple<std::uint32_t, std::int32_t, FrameId>;
  std::map<Key, std::vector<BlockId>> loops;

 private:
  struct Thread {
    StackId previous = kEmptyStack;
    /// The last allocation of a call that has returned, and the first of its calling line since then.
    StackId inCall = kEmptyStack;
    BlockId afterCall = kNoBlock;
  };

  Key keyOf(std::uint32_t depth, FrameId target) const {
    return {depth, source_.stacks.frame(target).line, target};
  }
  const Outline& outlineOf(StackId stack) const { return roles_.outline(roles_[stack].outline); }

  Jump between(StackId from, StackId to) {
    const auto [known, added] = jumps_.try_emplace(pairKey(from, to));
    if (added) known->second = jumpBetween(source_, from, to);
    return known->second;
  }

  /// A loop of one line, such as `generate(make_prompt())`, never jumps. But its line allocates, and then
  /// the function that it calls starts again.
  void addIfCalledAgain(Thread& thread, StackId previous, BlockId id, bool sameLine) {
    const StackId stack = placeOf(source_, id);

    const std::uint32_t depth = outlineOf(stack).depth;
    if (sameLine && depth < outlineOf(previous).depth) {
      thread.inCall = previous;
      thread.afterCall = id;
    } else if (!sameLine || depth > outlineOf(previous).depth) {
      const StackId inCall = std::exchange(thread.inCall, kEmptyStack);
      const Outline& line = outlineOf(previous);
      if (sameLine && roles_[previous].moduleCall == kEmptyStack && between(inCall, stack).backward)
        loops[keyOf(line.depth, line.frame)].push_back(thread.afterCall);
    }
  }

  const Source& source_;
  const Roles& roles_;
  HashMap<std::uint64_t, Jump> jumps_;
  /// By the caller of the outermost module.
  HashMap<OutlineId, StackId> firstInModel_;
  HashMap<StringId, Thread> threads_;
};

/// The first allocation of each call of a model, by its place. A call is seen to be a new one when the
/// program has allocated or freed something outside any module since the last.
std::map<StackId, std::vector<BlockId>> findModelCalls(const Source& source) {
  const Roles& roles = source.roles();
  std::map<StackId, std::vector<BlockId>> calls;
  std::optional<StringId> insideOn;
  for (const Event& event : source.device.events) {
    if (event.action != Action::Alloc && event.action != Action::FreeRequested) continue;
    const Block& block = source.device.blocks[event.subject];
    const StackId stack = event.action == Action::Alloc ? block.stack : block.freeStack;
    if (StackTable::isPlaceholder(stack)) continue;
    if (roles[stack].moduleCall == kEmptyStack) {
      // A free without a stack of its own is given that of its allocation.
      if (insideOn == roles[stack].root && (event.action == Action::Alloc || stack != block.stack))
        insideOn.reset();
    } else if (event.action == Action::Alloc && !insideOn) {
      calls[roles[stack].place].push_back(event.subject);
      insideOn = roles[stack].root;
    }
  }
  return calls;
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
  LoopJumps jumps(source);
  std::size_t allocations = 0;
  for (BlockId id = device.blocksBornBefore(1); id < device.blocks.size(); ++id) {
    const StackId stack = device.blocks[id].stack;
    if (source.roles()[stack].role == Role::Setup) continue;
    ++allocations;
    if (!StackTable::isPlaceholder(stack)) jumps.add(id);
  }
  auto calls = findModelCalls(source);
  for (auto& [key, starts] : jumps.loops) {
    if (starts.size() + 1 < kLeastTurns) continue;
    addFirstTurn(source, starts);
    if (!coversMost(starts, allocations)) continue;
    // A loop that starts with the model jumps back only in the turns that allocate on a later line.
    const std::vector<BlockId>& everyTurn = calls[placeOf(source, starts.back())];
    return everyTurn.size() > starts.size() ? everyTurn : starts;
  }
  for (const auto& [stack, starts] : calls) {
    if (starts.size() >= kLeastTurns && coversMost(starts, allocations)) return starts;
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
    occurrences[{roles[block.stack].place, StackTable::isPlaceholder(block.stack) ? block.requested : 0}]
        .push_back(id);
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
