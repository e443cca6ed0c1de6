#include "core/analysis/training/phase_layout.h"

namespace tidemark {
namespace {

/// In training, the model's calls that follow a step's backward pass and update are an evaluation.
void addEvaluations(const DeviceIndex& index, const Steps& steps, std::vector<PhaseSpan>& marked) {
  const Device& device = index.device;
  const auto lastEndIn = [](const std::vector<Range>& ranges, Range step) -> Moment {
    const auto next = std::ranges::upper_bound(ranges, step.last, {}, &Range::first);
    return next != ranges.begin() && std::prev(next)->last >= step.first ? std::prev(next)->last : 0;
  };
  for (const Range& step : steps.list) {
    const Moment backward = lastEndIn(steps.backwardPasses, step);
    if (backward == 0) continue;
    const BlockId end = device.blocksBornBefore(step.last + 1);
    for (BlockId id = device.blocksBornBefore(std::max(backward, lastEndIn(steps.optimizerSteps, step)) + 1);
         id < end; ++id) {
      if (index.roles()[device.blocks[id].stack].role != Role::Module) continue;
      marked.push_back({Phase::Evaluation, {device.blocks[id].born, step.last}});
      break;
    }
  }
}

}  // namespace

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
  addEvaluations(index, steps, marked);
  if (!steps.list.empty()) {
    const Moment start = steps.list.front().first;
    // In a trace that starts mid-run, what comes before the first step is the end of an earlier one.
    const bool fromTheStart =
        index.device.blocksBornBefore(1) == 0 && !anyStartsIn(steps.backwardPasses, {0, start - 1});
    const bool followsGap = !index.device.gaps.empty() && index.device.gaps.front().range.first < start;
    if (fromTheStart && start > 1 && !followsGap) marked.push_back({Phase::SetUp, {1, start - 1}});
    if (steps.list.back().last < steps.endOfWork)
      marked.push_back({Phase::AfterLoop, {steps.list.back().last + 1, steps.endOfWork}});
  }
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

}  // namespace tidemark
