#include "core/analysis/training/loops.h"

#include <map>
#include <utility>

#include "core/base/cancellation.h"
#include "core/index/device_index.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

constexpr std::size_t kLeastTurns = 3;

StackId placeOf(const DeviceIndex& index, BlockId id) {
  return index.roles()[index.device.blocks[id].stack].place;
}

/// By stack: whether it builds the model or imports a library. Both have loops, but those are no steps.
std::vector<std::uint8_t> findPreparations(const DeviceIndex& index) {
  const StackTable& stacks = index.stacks;
  struct Inside {
    bool anImport = false;
    std::uint8_t constructors = 0;
  };
  std::vector<Inside> ofFrames;
  for (FrameId frame{}; frame < stacks.frameCount(); ++frame)
    ofFrames.push_back(
        {stacks.file(frame).starts_with("<frozen importlib"), stacks.function(frame) == "__init__"});
  // Layers of the program's own make their parameters in a constructor that the model's constructor calls.
  constexpr int kNested = 2;
  const std::vector<Inside> ofStacks = stacks.derive<Inside>({}, [&](Inside outer, StackId stack) {
    const FrameId frame = stacks.innermost(stack);
    // A module of the user's may do all its work while it is imported.
    return Inside(ofFrames[frame].anImport || (outer.anImport && index.sites.kind(frame) != FrameKind::Own),
                  std::min(outer.constructors + ofFrames[frame].constructors, kNested));
  });
  const Roles& roles = index.roles();
  std::vector<std::uint8_t> prepares(ofStacks.size());
  for (StackId stack{}; stack < prepares.size(); ++stack)
    prepares[stack] = ofStacks[stack].anImport || ofStacks[stack].constructors == kNested ||
                      roles[stack].role == Role::Setup;
  return prepares;
}

/// Adds the first turn, which no jump leads to, if it starts as the second does.
void addFirstTurn(const DeviceIndex& index, std::vector<BlockId>& starts) {
  const Device& device = index.device;
  for (BlockId id = device.blocksBornBefore(1); id < starts.front(); ++id) {
    if (placeOf(index, id) != placeOf(index, starts.front())) continue;
    starts.insert(starts.begin(), id);
    return;
  }
}

/// Whether the loop makes at least half of all allocations. The end of its last turn is unknown, so that turn
/// counts as being of average length.
bool coversMost(const std::vector<BlockId>& starts, std::size_t allocations) {
  const std::size_t covered =
      std::size_t{starts.back() - starts.front()} * starts.size() / (starts.size() - 1);
  return starts.size() >= kLeastTurns && 2 * covered >= allocations;
}

/// A run of small blocks from one line, with nothing between them, is the inside of one call into a library.
bool isBookkeeping(const Device& device, const std::vector<BlockId>& starts, Bytes allocatedBytes) {
  const bool backToBack = 10 * std::size_t{starts.back() - starts.front()} <= 11 * starts.size();
  return backToBack &&
         device.blocks[starts[starts.size() / 2]].requested < allocatedBytes / 100 / std::ssize(starts);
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

/// What the turns of a loop have to do with the program's model.
struct ModelUse {
  ModelUse(const DeviceIndex& index, const std::vector<BlockId>& starts) {
    const Roles& roles = index.roles();
    const auto inModel = [&](const Block& block) { return roles[block.stack].moduleCall != kEmptyStack; };
    const auto blocks = index.device.blocks.begin();
    std::size_t turns = 0;
    for (std::size_t i = 1; i < starts.size(); ++i)
      turns += std::any_of(blocks + starts[i - 1], blocks + starts[i], inModel);
    mostTurnsSkipIt = 2 * turns < starts.size() - 1 && std::any_of(blocks + index.device.blocksBornBefore(1),
                                                                   index.device.blocks.end(), inModel);
    startsInsideIt = inModel(blocks[starts.back()]);
  }

  /// The program has a model, and this loop does something else, such as go over its parameters.
  bool mostTurnsSkipIt = false;
  bool startsInsideIt = false;
};

/// Whether `inner` runs many times in each of the two turns of an outer loop. The second starts at `turn`.
bool runsInBothTurns(const std::vector<BlockId>& inner, BlockId turn) {
  const auto before = std::ranges::lower_bound(inner, turn) - inner.begin();
  return 4 * std::min(before, std::ssize(inner) - before) >= std::ssize(inner);
}

/// Collects the allocations to which a loop went round.
class LoopJumps {
 public:
  explicit LoopJumps(const DeviceIndex& index) : index_(index), roles_(index.roles()) {}

  void add(BlockId id) {
    const StackId stack = placeOf(index_, id);
    Thread& thread = threads_[roles_[stack].root];
    const StackId previous = std::exchange(thread.previous, stack);
    const Jump jump = between(previous, stack);
    if (const StackId call = roles_[stack].moduleCall; call != kEmptyStack) {
      // A jump back inside a model is usually its loop over layers, which is no step. But if it leads to the
      // model's very first allocation, the model has been called again.
      const Outline& model = roles_.outline(roles_[call].outline);
      StackId& first = firstInModel_.try_emplace(model.caller, stack).first->second;
      if (between(first, stack).backward) {
        std::erase_if(loops, [&](const auto& loop) { return placeOf(index_, loop.second.front()) == first; });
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
    return {depth, index_.stacks.frame(target).line, target};
  }
  const Outline& outlineOf(StackId stack) const { return roles_.outline(roles_[stack].outline); }

  Jump between(StackId from, StackId to) {
    const auto [known, added] = jumps_.try_emplace(pairKey(from, to));
    if (added) known->second = jumpBetween(index_, from, to);
    return known->second;
  }

  /// A loop of one line, such as `generate(make_prompt())`, never jumps to an earlier line. Its turn shows in
  /// another way: the line itself allocates, and then the function that it calls is back at an earlier line
  /// than before.
  void addIfCalledAgain(Thread& thread, StackId previous, BlockId id, bool sameLine) {
    const StackId stack = placeOf(index_, id);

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

  const DeviceIndex& index_;
  const Roles& roles_;
  HashMap<std::uint64_t, Jump> jumps_;
  /// By the caller of the outermost module.
  HashMap<OutlineId, StackId> firstInModel_;
  HashMap<StringId, Thread> threads_;
};

/// Whether `early`, which all come before `starts`, are turns of the same loop and not of one within its
/// first.
bool areEarlyTurns(const DeviceIndex& index, const std::vector<BlockId>& early,
                   const std::vector<BlockId>& starts) {
  const Device& device = index.device;
  const auto firstAtItsPlace = [&](BlockId id, BlockId end) {
    while (id < end && placeOf(index, id) != placeOf(index, early.front())) ++id;
    return id;
  };
  const BlockId later = firstAtItsPlace(starts[starts.size() - 2], starts.back());
  if (later == starts.back()) return false;
  const BlockId first = firstAtItsPlace(device.blocksBornBefore(1), early.front());
  if (first == 0) return true;
  // If the same allocation leads to it both times, the first turn began as the later ones do. Among Python's
  // own objects it takes the size to tell, since a `for` line makes its iterator as well as its numbers.
  return placeOf(index, first - 1) != placeOf(index, later - 1) ||
         (!device.has.tensors && device.blocks[first - 1].requested != device.blocks[later - 1].requested);
}

/// A loop's first line may allocate nothing in its early turns, as when Python counts with the small numbers
/// that it shares. Those turns jump back to a later line, and so look like a loop of their own.
void joinEarlyTurns(const DeviceIndex& index, std::map<LoopJumps::Key, std::vector<BlockId>>& loops) {
  HashMap<std::tuple<std::uint32_t, StringId, StringId>, std::vector<BlockId>*> outermostInFunction;
  for (auto& [key, early] : loops) {
    const Frame& line = index.stacks.frame(std::get<FrameId>(key));
    std::vector<BlockId>& starts =
        *outermostInFunction.try_emplace({std::get<0>(key), line.file, line.function}, &early).first->second;
    if (starts.size() < kLeastTurns || early.size() < kLeastTurns || early.back() >= starts.front()) continue;
    if (areEarlyTurns(index, early, starts)) starts.insert_range(starts.begin(), std::exchange(early, {}));
  }
}

/// The first allocation of each call of a model, by its place. A call is seen to be a new one when the
/// program has allocated or freed something outside any module since the last.
std::map<StackId, std::vector<BlockId>> findModelCalls(const DeviceIndex& index) {
  const Roles& roles = index.roles();
  std::map<StackId, std::vector<BlockId>> calls;
  std::optional<StringId> insideOn;
  for (const Event& event : index.device.events) {
    if (event.action != Action::Alloc && event.action != Action::FreeRequested) continue;
    const Block& block = index.device.blocks[event.subject];
    const StackId stack = event.action == Action::Alloc ? block.stack : block.freeStack;
    if (StackTable::isPlaceholder(stack)) continue;
    if (roles[stack].moduleCall == kEmptyStack) {
      // A free without a stack of its own is given that of its allocation.
      if (insideOn == roles[stack].root && (event.action == Action::Alloc || stack != block.stack))
        insideOn.reset();
    } else if (event.action == Action::Alloc && !insideOn) {
      calls[roles[stack].place].push_back(event.block());
      insideOn = roles[stack].root;
    }
  }
  return calls;
}

}  // namespace

Jump jumpBetween(const DeviceIndex& index, StackId from, StackId to) {
  const StackTable& stacks = index.stacks;
  const Roles& roles = index.roles();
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

std::vector<BlockId> findLoopInStacks(const DeviceIndex& index) {
  const Device& device = index.device;
  LoopJumps jumps(index);
  const std::vector<std::uint8_t> prepares = findPreparations(index);
  std::size_t allocations = 0;
  for (BlockId id = device.blocksBornBefore(1); id < device.blocks.size(); ++id) {
    stopIfCancelled(id);
    const StackId stack = device.blocks[id].stack;
    if (prepares[stack]) continue;
    ++allocations;
    if (!StackTable::isPlaceholder(stack)) jumps.add(id);
  }
  joinEarlyTurns(index, jumps.loops);
  auto calls = findModelCalls(index);
  std::optional<BlockId> secondRound;
  for (auto& [key, starts] : jumps.loops) {
    if (starts.size() == 1 && !secondRound) secondRound = starts.front();
    if (starts.size() + 1 < kLeastTurns) continue;
    addFirstTurn(index, starts);
    if (!coversMost(starts, allocations)) continue;
    // A loop over layers or parameters is inside a step, however few turns the loop around it makes.
    const ModelUse use(index, starts);
    if ((use.mostTurnsSkipIt || use.startsInsideIt) && secondRound && runsInBothTurns(starts, *secondRound)) {
      std::vector<BlockId> rounds{*secondRound};
      addFirstTurn(index, rounds);
      return rounds;
    }
    if (use.mostTurnsSkipIt) continue;
    // A loop that starts with the model jumps back only in the turns that allocate on a later line.
    const std::vector<BlockId>& everyTurn = calls[placeOf(index, starts.back())];
    return everyTurn.size() > starts.size() ? everyTurn : starts;
  }
  for (const auto& [stack, starts] : calls) {
    if (starts.size() >= kLeastTurns && coversMost(starts, allocations)) return starts;
  }
  return {};
}

std::vector<BlockId> findLoopInSequence(const DeviceIndex& index) {
  const Device& device = index.device;
  const BlockId first = device.blocksBornBefore(1);
  const Roles& roles = index.roles();
  HashMap<std::pair<StackId, Bytes>, std::vector<BlockId>> occurrences;
  Bytes bytes = 0;
  const std::vector<std::uint8_t> prepares = findPreparations(index);
  std::size_t allocations = 0;
  for (BlockId id = first; id < device.blocks.size(); ++id) {
    stopIfCancelled(id);
    const Block& block = device.blocks[id];
    if (prepares[block.stack]) continue;
    ++allocations;
    bytes = std::min(bytes + block.requested, limits::kTotalBytes);
    occurrences[{roles[block.stack].place, StackTable::isPlaceholder(block.stack) ? block.requested : 0}]
        .push_back(id);
  }
  // Many allocations recur at even gaps: those made once a turn, once a layer (more often) and every Nth turn
  // (less often). So this takes the lowest count that several allocations share: what happens every Nth turn
  // is seldom more than one allocation.
  std::map<std::size_t, std::vector<const std::vector<BlockId>*>> byTurns;
  for (const auto& [token, starts] : occurrences) {
    if (starts.size() >= kLeastTurns && coversMost(starts, allocations) && isRegular(starts) &&
        !isBookkeeping(device, starts, bytes) && !ModelUse(index, starts).mostTurnsSkipIt) {
      byTurns[starts.size()].push_back(&starts);
    }
  }
  if (byTurns.empty()) return {};
  auto chosen = std::ranges::find_if(byTurns, [](const auto& entry) { return entry.second.size() > 1; });
  if (chosen == byTurns.end()) chosen = std::prev(chosen);
  const std::vector<BlockId>& starts =
      **std::ranges::min_element(chosen->second, {}, [](const auto* each) { return each->front(); });
  // Layers recur evenly too, but the model around them also makes things far less often, such as its output.
  const auto callOf = [&](StackId stack) { return roles[roles[stack].moduleCall].outline; };
  const OutlineId call = callOf(device.blocks[starts.front()].stack);
  const bool overLayers =
      call != 0 && std::ranges::any_of(occurrences, [&](const auto& entry) {
        return callOf(entry.first.first) == call && kLeastTurns * entry.second.size() <= starts.size();
      });
  return overLayers ? std::vector<BlockId>() : starts;
}

}  // namespace tidemark
