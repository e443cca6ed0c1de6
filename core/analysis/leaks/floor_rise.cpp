#include "core/analysis/leaks/floor_rise.h"

#include <algorithm>
#include <numeric>

namespace tidemark {
namespace {

constexpr std::size_t kLeastValues = 6;
constexpr Bytes kTimesTheNoise = 3;
/// Fewer values than this may line up by chance, so they must not fall at all.
constexpr std::size_t kValuesToKnowNoise = 10;
constexpr std::size_t kWindows = 16;
constexpr std::size_t kLeastWindowWidth = 4;

std::size_t endOfWarmUp(std::span<const Bytes> values) {
  return values.size() / 4;
}

/// The most that was given back after the warm-up: by a smaller batch, a cleared list or a collection.
Bytes noiseOf(std::span<const Bytes> values) {
  Bytes highest = std::numeric_limits<Bytes>::min();
  Bytes noise = 0;
  for (const Bytes value : values.subspan(endOfWarmUp(values))) {
    highest = std::max(highest, value);
    noise = std::max(noise, highest - value);
  }
  return noise;
}

/// Whatever comes and goes within a window, such as the results of an epoch, is not in these.
std::vector<Bytes> lowestOfEachWindow(std::span<const Bytes> values) {
  const std::size_t width = values.size() / kWindows;
  std::vector<Bytes> lowest;
  for (std::size_t first = values.size() % kWindows; first < values.size(); first += width)
    lowest.push_back(std::ranges::min(values.subspan(first, width)));
  return lowest;
}

/// The steps at which the floor rises, and by how much.
struct Rises {
  explicit Rises(std::span<const Bytes> floor) {
    // A trickle, such as a list of losses, must not make one large rise look like many.
    const Bytes trickle = (floor.back() - floor.front()) / (10 * std::ssize(floor));
    for (std::size_t step = 1; step < floor.size(); ++step) {
      if (floor[step] - floor[step - 1] <= trickle) continue;
      if (!steps.empty()) gaps.push_back(step - steps.back());
      steps.push_back(step);
      sizes.push_back(floor[step] - floor[step - 1]);
    }
    std::ranges::sort(sizes);
  }

  /// Three or four rises are growth only if they look like one thing that happens again and again.
  bool recur(Readings readings) const {
    if (steps.size() < 3) return false;
    if (readings == Readings::Sparse) return true;
    const auto [shortest, longest] = std::ranges::minmax(gaps);
    return steps.size() > 4 || (4 * longest <= 5 * shortest && 4 * sizes.back() <= 5 * sizes.front());
  }

  std::size_t usualGap() const { return (steps.back() - steps.front() + (gaps.size() / 2)) / gaps.size(); }

  std::vector<std::size_t> steps;
  std::vector<std::size_t> gaps;
  /// Smallest first.
  std::vector<Bytes> sizes;
};

std::optional<FloorRise> riseFrom(std::size_t from, std::span<const Bytes> values, Bytes leastGain,
                                  Readings readings) {
  const std::vector<Bytes> floor = floorOf(values.subspan(from));
  const Rises rises(floor);
  if (!rises.recur(readings)) return std::nullopt;
  const Bytes gain = floor.back() - floor.front();
  // The two largest rises may be state that is made once, such as at the first evaluation.
  const Bytes recurring = std::accumulate(rises.sizes.begin(), rises.sizes.end() - 2, Bytes{0});
  const Bytes noise = noiseOf(values);
  if (recurring < leastGain || recurring <= kTimesTheNoise * noise) return std::nullopt;
  if (noise > 0 && floor.size() < kValuesToKnowNoise) return std::nullopt;

  // A queue that has filled has stopped: the last rise is further back than the gaps would explain.
  const std::size_t idle = floor.size() - 1 - rises.steps.back();
  const bool regular = std::ranges::max(rises.gaps) == std::ranges::min(rises.gaps);
  if (idle >= (regular ? 1 : 4) * rises.usualGap()) return std::nullopt;
  // A cache that is nearly full has slowed down. Steady growth has half of its gain in the second half.
  if (4 * (floor.back() - floor[floor.size() / 2]) < recurring) return std::nullopt;

  const std::size_t span = rises.steps.back() - rises.steps.front();
  const Bytes rate = regular
                         ? (floor[rises.steps.back()] - floor[rises.steps.front()]) / static_cast<Bytes>(span)
                         : gain / (std::ssize(floor) - 1);
  return FloorRise{from, gain, std::max<Bytes>(rate, 1), rises.usualGap()};
}

std::optional<FloorRise> riseAfterWarmUp(std::span<const Bytes> values, Bytes leastGain, Readings readings) {
  if (auto rise = riseFrom(endOfWarmUp(values), values, leastGain, readings)) return rise;
  // A long warm-up would make the growth after it look like slowing down.
  return values.size() / 2 >= kValuesToKnowNoise ? riseFrom(values.size() / 2, values, leastGain, readings)
                                                 : std::nullopt;
}

}  // namespace

std::vector<Bytes> floorOf(std::span<const Bytes> values) {
  std::vector<Bytes> floor(values.size());
  std::inclusive_scan(values.rbegin(), values.rend(), floor.rbegin(), std::ranges::min);
  return floor;
}

std::optional<FloorRise> findFloorRise(std::span<const Bytes> values, Bytes leastGain, Readings readings) {
  if (values.size() < kLeastValues) return std::nullopt;
  if (auto rise = riseAfterWarmUp(values, leastGain, readings)) return rise;
  const std::size_t width = values.size() / kWindows;
  if (width < kLeastWindowWidth) return std::nullopt;
  std::optional<FloorRise> rise = riseAfterWarmUp(lowestOfEachWindow(values), leastGain, readings);
  // Windows blur the end of a rise, so they overrule the steps only where noise can have hidden it.
  if (!rise || 2 * kTimesTheNoise * noiseOf(values) < rise->gain) return std::nullopt;
  return FloorRise{.from = (values.size() % kWindows) + (rise->from * width),
                   .gain = rise->gain,
                   .bytesPerStep = std::max<Bytes>(rise->bytesPerStep / static_cast<Bytes>(width), 1),
                   .interval = rise->interval > 1 ? rise->interval * width : 1};
}

Bytes slowestVisibleRise(std::span<const Bytes> values, Bytes leastGain) {
  Bytes noise = noiseOf(values);
  if (values.size() / kWindows >= kLeastWindowWidth)
    noise = std::min(noise, noiseOf(lowestOfEachWindow(values)));
  const auto steps = static_cast<Bytes>(values.size() - endOfWarmUp(values));
  // The two largest rises do not count, and the last step has none.
  return (std::max(leastGain, (kTimesTheNoise + 1) * noise) / std::max<Bytes>(steps - 3, 1)) + 1;
}

}  // namespace tidemark
