#include "core/analysis/training/steps.h"

#include "core/analysis/training/gaps.h"
#include "core/analysis/training/graph_replays.h"
#include "core/analysis/training/loop_end.h"
#include "core/analysis/training/loops.h"
#include "core/analysis/training/phase_layout.h"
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
      // A backward allocation has no place in the loop's body: it is on another thread, or has its forward
      // call's line.
      if (!StackTable::isPlaceholder(stack) && !roleOf(id - 1).backward) previous = stack;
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

  /// torch.compile also runs a backward pass while it traces the model, but that one hardly allocates.
  bool hasWholePass(Range range) const {
    const auto next = std::ranges::upper_bound(passes_, range.last, {}, &Range::first);
    if (next == passes_.begin() || std::prev(next)->first < range.first) return false;
    const auto length = [](const Range& pass) { return pass.last - pass.first + 1; };
    return next == passes_.end() || 2 * length(*std::prev(next)) >= length(*next);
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
        // A backward allocation has the place of its forward call, but starts nothing.
        if (roleOf(id).place == place && !roleOf(id).backward &&
            hasWholePass({block(split.back()).born, block(id).born}))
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
      // A program marks only the ends of its steps. The first began where the second does.
      if (starts.empty() && index.recording->process.startedAt &&
          index.stacks.text(span.name) == "ProfilerStep#1") {
        const std::vector<Block>& blocks = index.device.blocks;
        const BlockId earliest(std::ranges::find(blocks, blocks[first].stack, &Block::stack) -
                               blocks.begin());
        if (earliest < first) starts.push_back(earliest);
      }
      starts.push_back(first);
    }
  }
  return starts;
}

/// The calls of the first model that the program called.
struct ModelCalls {
  explicit ModelCalls(const Device& device) {
    std::optional<ModuleCall> previous;
    for (const ModuleCall& call : device.moduleCalls) {
      if (call.depth > 0 || call.backward || (previous && previous->module != call.module)) continue;
      BlockId first = device.blocksBornBefore(call.range.first + 1);
      if (!starts.empty()) first = std::max(first, starts.back() + 1);  // two threads may enter at one moment
      if (first < device.blocks.size()) starts.push_back(first);
      overlap |= previous && call.range.first < previous->range.last;
      previous = call;
    }
  }

  /// The first allocation of each.
  std::vector<BlockId> starts;
  /// They ran on several threads at once, so the order of the allocations shows no loop.
  bool overlap = false;
};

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

}  // namespace

std::optional<std::size_t> Steps::indexAt(Moment moment) const {
  const auto step = firstEndingFrom(list, moment);
  if (step == list.end() || !step->contains(moment)) return std::nullopt;
  return step - list.begin();
}

std::optional<std::uint64_t> Steps::numberAt(Moment moment) const {
  return indexAt(moment).transform([&](std::size_t index) { return numberOf(index); });
}

std::size_t Steps::indexFrom(std::uint64_t number) const {
  return numbers.empty() ? std::min<std::size_t>(number, list.size())
                         : std::ranges::lower_bound(numbers, number) - numbers.begin();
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
  const ModelCalls calls(device);
  if (!calls.overlap) attempt(Steps::Origin::Stacks, [&] { return findLoopInStacks(index); });
  attempt(Steps::Origin::ModelCalls, [&] { return calls.starts; });
  attempt(Steps::Origin::Sequence, [&] { return findLoopInSequence(index); });

  for (const BlockId start : starts) {
    if (!steps.list.empty()) steps.list.back().last = device.blocks[start].born - 1;
    steps.list.push_back({device.blocks[start].born, device.lastMoment()});
  }
  splitAtGraphReplays(index, steps.list);
  keepOutOfGaps(device, steps.list);
  if (!steps.list.empty()) {
    if (starts.empty()) steps.origin = Steps::Origin::Annotations;
    steps.endOfWork = std::max(findEndOfWork(index, steps), steps.list.back().first);
    steps.list.back().last = steps.endOfWork;
    // A step that ran out of memory is unlike the others, but is a step.
    if (device.ooms.empty() || device.ooms.back().moment < steps.list.back().first)
      steps.list.back().last = findEndOfLoop(index, steps);
  }
  numberAcrossGaps(index, steps);
  steps.phases = layOutPhases(index, steps);
  keepOutOfGaps(device, steps.phases);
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

Steps followSteps(const DeviceIndex& index, const Steps& own, const Device& leader,
                  const Steps& leadersSteps) {
  const Device& device = index.device;
  const auto eventsBefore = [&](Microseconds time) {
    return static_cast<Moment>(std::ranges::lower_bound(device.events, time, {}, &Event::time) -
                               device.events.begin());
  };
  Steps steps{.phases = own.phases,
              .backwardPasses = own.backwardPasses,
              .optimizerSteps = own.optimizerSteps,
              .endOfWork = device.lastMoment()};
  std::erase_if(steps.phases, [](const PhaseSpan& span) {
    return span.phase != Phase::Backward && span.phase != Phase::Optimizer;
  });
  for (const Range& step : leadersSteps.list) {
    const bool isLast = &step == &leadersSteps.list.back();
    steps.list.push_back({eventsBefore(leader.events[step.first - 1].time) + 1,
                          isLast ? device.lastMoment() : eventsBefore(leader.events[step.last].time)});
  }
  if (steps.list.empty()) return steps;
  steps.origin = Steps::Origin::OtherDevice;
  if (leadersSteps.endOfWork < leader.lastMoment()) {
    steps.endOfWork = steps.list.back().last = std::max(
        steps.list.back().first - 1, eventsBefore(leader.events[leadersSteps.endOfWork - 1].time + 1));
  }
  followAcrossGaps(device, leadersSteps, steps);
  for (const Range& step : steps.list) steps.peaks.push_back(index.levels.peak(step));
  return steps;
}

}  // namespace tidemark
