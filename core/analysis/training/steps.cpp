#include "core/analysis/training/steps.h"

#include "core/analysis/training/loops.h"
#include "core/base/cancellation.h"
#include "core/base/errors.h"
#include "core/index/device_index.h"

namespace tidemark {
namespace {

/// Turns the ends of optimizer steps, or of backward passes, into the steps of the training loop.
class TrainingLoop {
 public:
  TrainingLoop(const DeviceIndex& index, const Steps& steps)
      : index_(index), device_(index.device), roles_(index.roles()), passes_(steps.backwardPasses) {}

  /// The first allocation of each step.
  std::vector<BlockId> starts(const std::vector<Range>& updates) const {
    const std::vector<BlockId> marks = lastOfEachCycle(mergeAdjacent(updates));
    if (marks.empty()) return {};
    std::vector<BlockId> heads;
    for (std::size_t i = 0; i < marks.size(); ++i) {
      const bool last = i + 1 == marks.size();
      const BlockId end = last ? device_.endOfBlocks() : marks[i + 1];
      const BlockId head = loopHead(marks[i], end);
      if (head < end && (!last || startsAnotherStep(head, heads))) heads.push_back(head);
    }
    addFirstStep(marks, heads);
    return splitAtSkippedUpdates(heads);
  }

 private:
  const Block& block(BlockId id) const { return device_.blocks[id]; }
  const StackRole& roleOf(BlockId id) const { return roles_[block(id).stack]; }
  BlockId firstTraced() const { return device_.blocksBornBefore(1); }

  /// For each update, the first allocation after it. Optimizers that step one after the other are one.
  std::vector<BlockId> mergeAdjacent(const std::vector<Range>& updates) const {
    std::vector<BlockId> marks;
    Moment previous = 0;
    for (const Range& update : updates) {
      const BlockId after = device_.blocksBornBefore(update.last + 1);
      const BlockId since = device_.blocksBornBefore(previous + 1);
      const BlockId before = device_.blocksBornBefore(update.first);
      const bool trained =
          passes_.empty() ? before > since : anyStartsIn(passes_, {previous + 1, update.last});
      const bool opensInsideStep = marks.empty() && firstTraced() > 0;
      if (trained || opensInsideStep) {
        marks.push_back(after);
      } else if (!marks.empty()) {
        marks.back() = after;
      }
      previous = update.last;
    }
    return marks;
  }

  std::vector<StackId> forwardStacks(BlockId first, BlockId end) const {
    HashSet<StackId> seen;
    for (BlockId id = first; id < end; ++id) {
      if (!roleOf(id).backward) seen.insert(roleOf(id).place);
    }
    std::vector<StackId> stacks(seen.begin(), seen.end());
    std::ranges::sort(stacks);
    return stacks;
  }

  /// A GAN updates one network and then the other, from different lines: that is one step. Finds the
  /// shortest period after which the same stacks recur, and keeps the last mark of each.
  std::vector<BlockId> lastOfEachCycle(const std::vector<BlockId>& marks) const {
    constexpr std::size_t kLongestCycle = 12;
    constexpr std::size_t kSampled = 4 * kLongestCycle;
    std::vector<std::vector<StackId>> stretches;
    for (std::size_t i = 1; i < marks.size() && i <= kSampled; ++i)
      stretches.push_back(forwardStacks(marks[i - 1], marks[i]));
    // Two stretches are alike if most stacks of the smaller are in the larger. They need not be equal, since
    // logging and evaluation add stacks to some steps.
    const auto alike = [&](std::size_t a, std::size_t b) {
      std::vector<StackId> common;
      std::ranges::set_intersection(stretches[a], stretches[b], std::back_inserter(common));
      return 10 * common.size() >= 8 * std::min(stretches[a].size(), stretches[b].size());
    };
    std::size_t period = 1;
    double best = 0;
    for (std::size_t length = 1; length <= kLongestCycle && length < stretches.size(); ++length) {
      double matches = 0;
      for (std::size_t i = length; i < stretches.size(); ++i) matches += alike(i - length, i);
      const double share = matches / static_cast<double>(stretches.size() - length);
      if (share > best + 0.1 && (length == 1 || share > 0.7)) {
        best = share;
        period = length;
      }
    }
    if (period == 1) return marks;
    // The cycle ends at the mark after which the loop goes round.
    std::size_t phase = period - 1;
    for (std::size_t i = 0; i < period; ++i) {
      if (rank(jumpAfter(marks[i], marks[i + 1]).first) <
          rank(jumpAfter(marks[phase], marks[phase + 1]).first))
        phase = i;
    }
    std::vector<BlockId> kept;
    for (std::size_t i = phase; i < marks.size(); i += period) kept.push_back(marks[i]);
    return kept;
  }

  /// Orders jumps: the one that is most likely the turn of the training loop comes first. That is the one in
  /// the outermost frame, and within a frame, one that goes back.
  static std::pair<std::uint32_t, bool> rank(const Jump& jump) { return {jump.depth, !jump.backward}; }

  /// The outermost jump between an update and the next backward pass, and the allocation that it led to.
  std::pair<Jump, BlockId> jumpAfter(BlockId mark, BlockId end) const {
    stopIfCancelled();
    StackId previous = kEmptyStack;
    for (BlockId id = mark; id > firstTraced() && previous == kEmptyStack; --id) {
      const StackId stack = block(id - 1).stack;
      const bool otherThread =
          roleOf(id - 1).backward && mark < end && roleOf(id - 1).root != roleOf(mark).root;
      if (!StackTable::isPlaceholder(stack) && !otherThread) previous = stack;
    }
    std::pair<Jump, BlockId> outermost{{}, mark};
    for (BlockId id = mark; id < end && !roleOf(id).backward; ++id) {
      const StackId stack = block(id).stack;
      // Inside one call of a model there is nothing to find, and that is most allocations.
      const OutlineId moduleCall = roles_[roles_[stack].moduleCall].outline;
      if (moduleCall == 0 || moduleCall != roles_[roles_[previous].moduleCall].outline) {
        const Jump jump = jumpBetween(index_, previous, stack);
        if (rank(jump) < rank(outermost.first)) outermost = {jump, id};
      }
      if (previous == kEmptyStack || roles_[stack].root == roles_[previous].root) previous = stack;
    }
    return outermost;
  }

  /// The first allocation of the next step. It is not simply the first after the update, since metrics and
  /// logging come between the two.
  BlockId loopHead(BlockId mark, BlockId end) const { return jumpAfter(mark, end).second; }

  /// Whether what follows the last update is a step that the trace ends in.
  bool startsAnotherStep(BlockId head, const std::vector<BlockId>& heads) const {
    if (!device_.ooms.empty() && device_.ooms.back().moment > block(head).born) return true;
    if (anyStartsIn(passes_, {block(head).born, device_.lastMoment()})) return true;
    if (heads.empty()) return false;
    if (!StackTable::isPlaceholder(block(head).stack))
      return roleOf(head).place == roleOf(heads.back()).place;  // a data loader also allocates as it runs dry
    return 4 * (device_.blocks.size() - head) >= head - heads.back();
  }

  /// No update comes before the first step. It is taken to start at the site where the second does, or if
  /// that site is not found, after the model is built.
  void addFirstStep(const std::vector<BlockId>& marks, std::vector<BlockId>& heads) const {
    const bool midRun = firstTraced() > 0;
    const bool hasSecond = !heads.empty();
    const bool bySize = hasSecond && StackTable::isPlaceholder(block(heads[0]).stack);
    BlockId first = firstTraced();
    for (BlockId id = first; id < marks[0]; ++id) {
      const bool same = hasSecond && index_.siteOf(id) == index_.siteOf(heads[0]) &&
                        (!bySize || block(id).requested == block(heads[0]).requested);
      if (same) {
        first = id;
        break;
      }
      if (roleOf(id).role == Role::Setup) first = id + 1;
    }
    const bool mostOfAStep = marks.size() < 2 || 2 * (marks[0] - first) >= marks[1] - marks[0];
    if (first < marks[0] && (!midRun || mostOfAStep)) heads.insert(heads.begin(), first);
  }

  /// A gradient scaler skips the update after an overflow, which leaves two steps between two marks.
  std::vector<BlockId> splitAtSkippedUpdates(const std::vector<BlockId>& heads) const {
    std::vector<BlockId> split;
    std::size_t unsplit = 0;
    for (std::size_t i = 0; i < heads.size(); ++i) {
      split.push_back(heads[i]);
      const StackId place = roleOf(heads[i]).place;
      // A trace may open anywhere in its first step.
      const bool marksStart =
          !StackTable::isPlaceholder(place) && (heads[i] == 0 || heads[i] > firstTraced());
      const BlockId end = i + 1 < heads.size() ? heads[i + 1] : device_.endOfBlocks();
      for (BlockId id = heads[i] + 1; id < end && marksStart; ++id) {
        if (roleOf(id).place == place && anyStartsIn(passes_, {block(split.back()).born, block(id).born}))
          split.push_back(id);
      }
      unsplit += split.back() == heads[i];
    }
    // If most steps have several, that is gradient accumulation.
    return 2 * unsplit > heads.size() ? split : heads;
  }

  const DeviceIndex& index_;
  const Device& device_;
  const Roles& roles_;
  const std::vector<Range>& passes_;
};

/// Under gradient accumulation, only the first pass of a step makes gradients, which the others add to.
std::vector<Range> lastOfEachAccumulation(const DeviceIndex& index, const std::vector<Range>& passes) {
  const Device& device = index.device;
  std::vector<std::size_t> firsts;
  for (std::size_t i = 0; i + 1 < passes.size(); ++i) {
    std::size_t made = 0;
    const BlockId end = device.blocksBornBefore(passes[i].last + 1);
    for (BlockId id = device.blocksBornBefore(passes[i].first); id < end; ++id)
      made += device.blocks[id].freed > passes[i + 1].last;
    if (made > 1) firsts.push_back(i);
  }
  if (firsts.size() < 2 || std::ranges::adjacent_find(firsts, [](std::size_t a, std::size_t b) {
                             return a + 1 == b;
                           }) != firsts.end())
    return passes;
  std::vector<Range> lasts;
  for (const std::size_t first : firsts) {
    if (first > 0) lasts.push_back(passes[first - 1]);
  }
  lasts.push_back(passes[std::min((2 * firsts.back()) - firsts[firsts.size() - 2], passes.size()) - 1]);
  return lasts;
}

std::vector<BlockId> profilerStepStarts(const DeviceIndex& index) {
  std::vector<BlockId> starts;
  for (const Span& span : index.device.spans) {
    const BlockId first = index.device.blocksBornBefore(span.range.first + 1);
    if (index.stacks.text(span.name).starts_with("ProfilerStep#") && first < index.device.blocks.size() &&
        (starts.empty() || first > starts.back())) {
      starts.push_back(first);
    }
  }
  return starts;
}

/// In a snapshot, the profiler may have run for a few steps only.
bool profilerCoversUpdates(const DeviceIndex& index, const Steps& steps) {
  std::vector<Range> profiled;
  for (const Span& span : index.device.spans) {
    if (index.stacks.text(span.name).starts_with("ProfilerStep#")) profiled.push_back(span.range);
  }
  return profiled.size() > 1 && !steps.optimizerSteps.empty() &&
         profiled.front().first <= steps.optimizerSteps.front().first &&
         steps.optimizerSteps.back().last <= profiled.back().last;
}

/// Whether most of the model that the last step used is gone by the end, as when a snapshot is taken after
/// train() has returned.
bool modelGoes(const DeviceIndex& index, const Steps& steps) {
  Bytes balance = 0;
  index.live.forEach(steps.list.back().first, BlockId(), [&](BlockId id) {
    const Block& block = index.device.blocks[id];
    const StackRole& role = index.roles()[block.stack];
    if (role.role == Role::Setup || role.makesState)
      balance += block.freed == kNever ? -block.size : block.size;
  });
  return balance > 0;
}

/// When main() returns, even a leak is freed, so leaks must be judged before that. This finds the last
/// allocation before memory falls below the level at which the last steps began.
Moment findEndOfWork(const DeviceIndex& index, const Steps& steps) {
  const Device& device = index.device;
  if (steps.list.size() < 2 || !(index.recording->seesTeardown || modelGoes(index, steps)))
    return device.lastMoment();
  const auto activeAt = [&](Moment moment) { return index.levels.at(moment).active; };
  const bool trains = !steps.backwardPasses.empty();
  // In inference, a released cache also makes memory fall. It is teardown only if over half goes.
  if (!trains && 2 * activeAt(device.lastMoment()) > activeAt(steps.list.front().first - 1))
    return device.lastMoment();
  Moment end = trains ? std::max(steps.list.back().first, steps.backwardPasses.back().last)
                      : device.blocks.back().born;
  if (!steps.optimizerSteps.empty()) end = std::max(end, steps.optimizerSteps.back().last);

  Bytes floor = activeAt(steps.list[steps.list.size() - 2].first - 1);
  floor = std::min({floor, activeAt(steps.list.back().first - 1), activeAt(end)});
  Bytes active = activeAt(end);
  for (Moment moment = end + 1; moment <= device.lastMoment(); ++moment) {
    const Event& event = device.events[moment - 1];
    if (event.action == Action::Alloc) {
      active += device.blocks[event.subject].size;
      end = moment;
    } else if (event.action == Action::FreeCompleted) {
      active -= device.blocks[event.subject].size;
      if (active < floor) return device.ooms.empty() ? end : std::max(end, device.ooms.back().moment);
    }
  }
  return device.lastMoment();
}

std::vector<PhaseSpan> layOutPhases(const DeviceIndex& index, const Steps& steps) {
  std::vector<PhaseSpan> marked;
  marked.reserve(steps.backwardPasses.size() + steps.optimizerSteps.size());
  for (const Range& range : steps.backwardPasses) marked.push_back({Phase::Backward, range});
  for (const Range& range : steps.optimizerSteps) marked.push_back({Phase::Optimizer, range});
  // A pass that the trace ends in has a forward phase and nothing after it.
  const Moment end = index.device.lastMoment() + 1;
  const bool endsInForward = !steps.list.empty() && !steps.backwardPasses.empty() &&
                             !anyStartsIn(steps.optimizerSteps, steps.list.back()) &&
                             !anyStartsIn(steps.backwardPasses, steps.list.back());
  if (endsInForward) marked.push_back({Phase::Backward, {end, end - 1}});
  std::ranges::stable_sort(marked, {}, [](const PhaseSpan& span) { return span.range.first; });

  std::vector<PhaseSpan> phases;
  Moment next = 0;
  for (PhaseSpan span : marked) {
    span.range.first = std::max(span.range.first, next);
    const auto step = steps.indexAt(std::min(span.range.first, end - 1));
    if (span.phase == Phase::Backward && step) {
      const Moment first = std::max(next, steps.list[*step].first);
      if (first < span.range.first) phases.push_back({Phase::Forward, {first, span.range.first - 1}});
    }
    if (span.range.first > span.range.last) continue;
    phases.push_back(span);
    next = span.range.last + 1;
  }
  return phases;
}

}  // namespace

std::optional<std::size_t> Steps::indexAt(Moment moment) const {
  const auto step = firstEndingFrom(list, moment);
  if (step == list.end() || !step->contains(moment)) return std::nullopt;
  return step - list.begin();
}

std::optional<Phase> Steps::phaseAt(Moment moment) const {
  const auto span =
      std::ranges::lower_bound(phases, moment, {}, [](const PhaseSpan& each) { return each.range.last; });
  if (span == phases.end() || !span->range.contains(moment)) return std::nullopt;
  return span->phase;
}

Steps findSteps(const DeviceIndex& index) {
  const Device& device = index.device;
  Steps steps{.endOfWork = device.lastMoment()};
  if (!device.has.history) return steps;
  steps.backwardPasses = findBackwardPasses(index);
  OptimizerSteps optimizer = findOptimizerSteps(index, steps.backwardPasses);
  steps.optimizerSteps = std::move(optimizer.ranges);

  std::vector<BlockId> starts;
  const auto attempt = [&](Steps::Origin origin, const auto& find) {
    if (!starts.empty()) return;
    starts = find();
    if (!starts.empty()) steps.origin = origin;
  };
  const TrainingLoop loop(index, steps);
  // Fused optimizers and SGD allocate at their first step only, so their frames mark no steps.
  const bool updatesShow = optimizer.annotated || steps.optimizerSteps.size() > 2 ||
                           steps.optimizerSteps.size() == steps.backwardPasses.size();
  const auto origin = optimizer.annotated ? Steps::Origin::Annotations : Steps::Origin::Stacks;
  std::vector<BlockId> profiled = profilerStepStarts(index);
  if (profilerCoversUpdates(index, steps)) attempt(Steps::Origin::Annotations, [&] { return profiled; });
  if (updatesShow) attempt(origin, [&] { return loop.starts(steps.optimizerSteps); });
  attempt(Steps::Origin::Annotations, [&] { return profiled; });
  attempt(Steps::Origin::Stacks,
          [&] { return loop.starts(lastOfEachAccumulation(index, steps.backwardPasses)); });
  attempt(Steps::Origin::Stacks, [&] { return findLoopInStacks(index); });
  attempt(Steps::Origin::Sequence, [&] { return findLoopInSequence(index); });

  for (const BlockId start : starts) {
    if (!steps.list.empty()) steps.list.back().last = device.blocks[start].born - 1;
    steps.list.push_back({device.blocks[start].born, device.lastMoment()});
  }
  steps.endOfWork = findEndOfWork(index, steps);
  if (!steps.list.empty()) steps.list.back().last = steps.endOfWork;
  steps.phases = layOutPhases(index, steps);
  for (const Range& step : steps.list) {
    checkInvariant(step.first <= step.last, "a step has an event");
    steps.peaks.push_back(index.levels.peak(step));
  }
  return steps;
}

Range lastWholeStep(const Device& device, const Steps& steps) {
  if (steps.list.empty()) return device.wholeRange();
  if (steps.origin == Steps::Origin::Annotations && !steps.optimizerSteps.empty()) {
    const Moment end = steps.optimizerSteps.back().last;
    if (const auto step = steps.indexAt(end)) return {steps.list[*step].first, end};
  }
  if (steps.list.size() == 1) return steps.list.back();
  const Range before = steps.list[steps.list.size() - 2];
  const bool whole = device.callsIn(steps.list.back()).size() == device.callsIn(before).size();
  return whole ? steps.list.back() : before;
}

}  // namespace tidemark
