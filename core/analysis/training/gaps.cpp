#include "core/analysis/training/gaps.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "core/index/device_index.h"

namespace tidemark {
namespace {

auto firstGapFrom(const Device& device, Moment moment) {
  return std::ranges::lower_bound(device.gaps, moment, {}, [](const Gap& gap) { return gap.range.last; });
}

/// It is empty if it starts in one.
Range upToGap(const Device& device, Range range) {
  const auto gap = firstGapFrom(device, range.first);
  if (gap != device.gaps.end())
    range.last = std::min(range.last, std::max(gap->range.first, range.first) - 1);
  return range;
}

void endAtGaps(const Device& device, std::vector<Range>& steps) {
  for (Range& step : steps) step = upToGap(device, step);
}

/// How far the run has come at a moment outside the gaps, or at the end of one. It is in events where the
/// dropped ones were counted, since time also tells how busy the machine was.
std::uint64_t progressAt(const Device& device, Moment moment) {
  if (device.gaps.empty() || !device.gaps.front().droppedSoFar)
    return static_cast<std::uint64_t>(device.timeAt(moment));
  const auto next = firstGapFrom(device, moment + 1);
  return moment + (next == device.gaps.begin() ? 0 : std::prev(next)->droppedSoFar.value_or(0));
}

/// Tells how far the run has come at a moment: in the recorder's count of steps, or without one, by
/// progressAt().
class Odometer {
 public:
  Odometer(const Device& device, const std::vector<Range>& steps)
      : marks_(device.stepMarks), isEstimate_(marks_.size() < 2) {
    for (const Gap& gap : device.gaps)
      longestGap = std::max(longestGap, isEstimate_ ? progressAt(device, gap.range.last) -
                                                          progressAt(device, gap.range.first - 1)
                                                    : gap.countedSteps);
    if (!isEstimate_) return;
    marks_.clear();
    for (const Gap& gap : device.gaps) marks_.push_back({gap.range.last, progressAt(device, gap.range.last)});
    for (const Range& step : steps) marks_.push_back({step.last, progressAt(device, step.last)});
    std::ranges::sort(marks_, {}, &StepMark::moment);
  }

  std::uint64_t at(Moment moment) const {
    const auto later = std::ranges::lower_bound(marks_, moment, {}, &StepMark::moment);
    return later == marks_.begin() ? 0 : std::prev(later)->number;
  }

  /// How far it comes in one of these steps, which follow each other.
  double perStep(std::span<const Range> steps) const {
    if (steps.size() < 3)
      return std::max(static_cast<double>(at(steps.back().last + 1) - at(steps.back().first)), 1.0);
    const double mean = static_cast<double>(at(steps.back().first) - at(steps[1].first)) /
                        static_cast<double>(steps.size() - 2);
    const bool isWhole = !isEstimate_ && std::abs(mean - std::round(mean)) < 0.1;
    return std::max(isWhole ? std::round(mean) : mean, 0.01);
  }

  /// The marks nearest to even intervals. They are all at the same point of a step, so what is held at them
  /// can be compared.
  std::vector<Moment> evenMoments(Range within) const {
    std::vector<Moment> moments;
    const std::uint64_t interval = std::max<std::uint64_t>(longestGap, 1);
    const std::uint64_t start = at(within.first);
    for (std::uint64_t target = start + interval; target <= marks_.back().number;) {
      auto mark = std::ranges::lower_bound(marks_, target, {}, &StepMark::number);
      const std::uint64_t next = std::max(target + interval, mark->number);
      if (mark != marks_.begin() && target - std::prev(mark)->number < mark->number - target) --mark;
      if (mark->moment > (moments.empty() ? within.first : moments.back()) && mark->moment < within.last)
        moments.push_back(mark->moment);
      target = next;
    }
    return moments;
  }

  std::uint64_t longestGap = 0;

 private:
  std::vector<StepMark> marks_;
  bool isEstimate_;
};

/// Bounded, since a damaged file may claim any count.
std::uint64_t stepsIn(std::uint64_t distance, double perStep) {
  return static_cast<std::uint64_t>(std::min(static_cast<double>(distance) / perStep, 0x1p32));
}

/// The steps of each stretch between gaps.
std::vector<std::span<const Range>> stretchesOf(const Device& device, std::span<const Range> steps) {
  std::vector<std::span<const Range>> stretches;
  while (!steps.empty()) {
    const auto gap = firstGapFrom(device, steps.front().first);
    const auto end = std::ranges::partition_point(
        steps, [&](const Range& step) { return firstGapFrom(device, step.first) == gap; });
    stretches.emplace_back(steps.begin(), end);
    steps = {end, steps.end()};
  }
  return stretches;
}

void addOutline(const Device& device, const Odometer& odometer, std::int64_t stride, Steps& steps) {
  if (device.gaps.empty()) return;
  const Steps common{.origin = steps.origin,
                     .backwardPasses = steps.backwardPasses,
                     .optimizerSteps = steps.optimizerSteps,
                     .endOfWork = steps.endOfWork};
  auto newest = std::make_shared<Steps>(common);
  newest->list.assign_range(stretchesOf(device, steps.list).back());
  auto outline = std::make_shared<Steps>(common);
  outline->stride = stride;
  outline->list = {{steps.list.front().first, steps.list.back().last}};
  for (const Moment end : odometer.evenMoments(outline->list.front()))
    outline->list.push_back({end + 1, std::exchange(outline->list.back().last, end)});
  // If the file had no room for an outline, its newest steps are all that can be judged.
  constexpr std::size_t kLeastStretches = 8;
  steps.outline = outline->list.size() < kLeastStretches ? newest : std::move(outline);
  steps.newest = std::move(newest);
}

/// A step beside a gap may lack some of its events, and so its true peak. It stays only if it has the run's
/// peak, or an OOM.
void dropCutSteps(const DeviceIndex& index, Steps& steps) {
  const Device& device = index.device;
  const auto isCut = [&](Range step) {
    const auto gap = firstGapFrom(device, step.first - 1);
    const auto oom = std::ranges::lower_bound(device.ooms, step.first, {}, &Oom::moment);
    const bool matters =
        step.contains(index.levels.peak().moment) || (oom != device.ooms.end() && step.contains(oom->moment));
    return gap != device.gaps.end() && gap->range.first <= step.last + 1 && !matters &&
           step != steps.list.back();
  };
  const auto all = static_cast<std::int64_t>(steps.numbers.back() - steps.numbers.front()) + 1;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < steps.list.size(); ++i) {
    if (isCut(steps.list[i])) continue;
    steps.list[kept] = steps.list[i];
    steps.numbers[kept++] = steps.numbers[i];
  }
  steps.list.resize(kept);
  steps.numbers.resize(kept);
  steps.missing = all - std::ssize(steps.list);
}

}  // namespace

void keepOutOfGaps(const Device& device, std::vector<Range>& steps) {
  if (device.gaps.empty()) return;
  for (Range& step : steps) {
    const auto gap = firstGapFrom(device, step.first);
    if (gap == device.gaps.end() || !gap->range.contains(step.first)) continue;
    // The loop seemed to go round in the gap's events. If a whole step follows those, that is where it
    // starts.
    const auto lastGap = std::prev(std::ranges::upper_bound(
        device.gaps, step.last, {}, [](const Gap& each) { return each.range.first; }));
    const auto markAfter =
        std::ranges::upper_bound(device.stepMarks, lastGap->range.last, {}, &StepMark::moment);
    const bool isWhole = markAfter != device.stepMarks.end() && markAfter->moment <= step.last;
    step.first = isWhole ? lastGap->range.last + 1 : step.last + 1;
  }
  endAtGaps(device, steps);
  std::erase_if(steps, [](const Range& step) { return step.first > step.last; });
}

void keepOutOfGaps(const Device& device, std::vector<PhaseSpan>& phases) {
  for (PhaseSpan& span : phases) span.range = upToGap(device, span.range);
  std::erase_if(phases, [](const PhaseSpan& span) { return span.range.first > span.range.last; });
}

void numberAcrossGaps(const DeviceIndex& index, Steps& steps) {
  const Device& device = index.device;
  if (steps.list.empty() || (device.gaps.empty() && device.stepMarks.size() < 2)) return;
  const Odometer odometer(device, steps.list);
  const std::vector<std::span<const Range>> stretches = stretchesOf(device, steps.list);
  const double perStep = odometer.perStep(
      *std::ranges::max_element(stretches, {}, [](const auto& each) { return each.size(); }));
  for (const std::span<const Range> stretch : stretches) {
    // The recorder's count goes up a little before or after the loop goes round, so it is read well inside a
    // step.
    // Not in the first, which may be only the end of one.
    const std::size_t offset = std::min<std::size_t>(stretch.size() - 1, 1);
    const Range step = stretch[offset];
    const auto update = firstEndingFrom(steps.optimizerSteps, step.first);
    const bool updates = update != steps.optimizerSteps.end() && step.contains(update->first);
    const Moment inside = updates ? update->first : std::midpoint(step.last, step.first);
    std::uint64_t number = stepsIn(odometer.at(inside), perStep);
    number -= std::min(number, offset);
    if (!steps.numbers.empty()) number = std::max(number, steps.numbers.back() + 1);
    steps.numbers.append_range(std::views::iota(number, number + stretch.size()));
  }
  const std::uint64_t stride =
      stepsIn(odometer.longestGap + static_cast<std::uint64_t>(perStep / 2), perStep);
  addOutline(device, odometer, std::max(static_cast<std::int64_t>(stride), std::int64_t{1}), steps);
  dropCutSteps(index, steps);
}

void followAcrossGaps(const Device& device, const Steps& leaders, Steps& steps) {
  steps.numbers = leaders.numbers;
  steps.missing = leaders.missing;
  endAtGaps(device, steps.list);
  if (leaders.outline) addOutline(device, Odometer(device, steps.list), leaders.outline->stride, steps);
}

}  // namespace tidemark
