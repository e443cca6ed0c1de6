#include "core/analysis/leaks/growth_rules.h"

#include <algorithm>

#include "core/analysis/leaks/floor_rise.h"

namespace tidemark {
namespace {

constexpr std::size_t kLeastRises = 3;
constexpr std::size_t kLeastSteps = 5;
constexpr std::size_t kLongRun = 7;

}  // namespace

std::optional<Rise> steadyLeak(std::span<const std::int64_t> counts, std::span<const Bytes> bytes,
                               std::int64_t before) {
  const std::size_t steps = counts.size();
  if (steps + 1 < kLeastSteps) return std::nullopt;
  const std::vector<std::int64_t> kept = floorOf(counts);
  std::vector<std::size_t> rises;
  std::int64_t largestRelease = 0;
  std::size_t lastTrough = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    if (kept[step] > (step > 0 ? kept[step - 1] : before)) rises.push_back(step);
    largestRelease = std::max(largestRelease, counts[step] - kept[step]);
    if (counts[step] > kept[step]) lastTrough = step + 1;
  }
  if (rises.size() < kLeastRises) return std::nullopt;

  std::vector<std::size_t> gaps;
  for (std::size_t i = 1; i < rises.size(); ++i) gaps.push_back(rises[i] - rises[i - 1]);
  const std::size_t span = rises.back() - rises.front();
  const std::size_t longestGap = std::ranges::max(gaps);
  const std::size_t usualGap = (span + (gaps.size() / 2)) / gaps.size();
  // A leak is still rising at the end. Warm-up, a queue that has filled and state that is made late have all
  // stopped, so their last rise is further back than the gaps between rises would explain.
  if (steps - 1 - rises.back() >= std::min(longestGap, 4 * usualGap)) return std::nullopt;
  if (2 * (span + usualGap) < steps && rises.size() < kLongRun) return std::nullopt;
  // A leak rises about as often late as early. A cache rises ever more rarely as it fills.
  const std::size_t half = gaps.size() / 2;
  const std::size_t early = rises[half] - rises.front();
  const std::size_t late = rises.back() - rises[gaps.size() - half];
  if (2 * late > 3 * early + 2 * (rises.size() >= kLongRun ? longestGap / 2 : 0)) return std::nullopt;
  // Memory that fills and empties in turn, such as a KV cache, is part full when the recording ends, and that
  // last filling looks like growth. It counts only if it is well above what was ever released, or if most
  // rises came before it.
  const auto risesBeforeTrough = std::ranges::upper_bound(rises, lastTrough) - rises.begin();
  const std::int64_t growth = kept.back() - kept[rises.front()];
  if (2 * growth <= 3 * largestRelease && risesBeforeTrough < std::ssize(rises) / 2 + 1) return std::nullopt;

  const std::vector<Bytes> keptBytes = floorOf(bytes);
  // Three or four rises that are alike in neither interval nor size are a cache that is filling.
  const auto gainAt = [&](std::size_t step) {
    return keptBytes[step] - (step > 0 ? keptBytes[step - 1] : 0);
  };
  const bool alike = std::ranges::min(gaps) == longestGap ||
                     std::all_of(rises.begin() + 1, rises.end(),
                                 [&](std::size_t step) { return gainAt(step) == gainAt(rises[1]); });
  if (rises.size() < kLeastSteps && !alike) return std::nullopt;
  const Bytes gained = keptBytes[rises.back()] - keptBytes[rises.front()];
  if (gained <= 0) return std::nullopt;
  return Rise{std::max<Bytes>(gained / static_cast<Bytes>(span), 1), usualGap};
}

std::optional<Rise> steadyEnlargement(std::span<const std::int64_t> counts, std::span<const Bytes> bytes) {
  // The run of steps, up to the last, in each of which the same number of blocks got larger.
  std::size_t first = counts.size() - 1;
  while (first > 0 && counts[first - 1] == counts.back() && bytes[first - 1] < bytes[first]) --first;
  const std::size_t length = counts.size() - first;
  if (length < kLeastSteps || 2 * length < counts.size()) return std::nullopt;
  // A cache that is emptied for each request grows too, but has been about as large before.
  if (std::ranges::any_of(bytes.first(first), [&](Bytes held) { return 2 * held > bytes.back(); }))
    return std::nullopt;
  return Rise{(bytes.back() - bytes[first]) / static_cast<Bytes>(length - 1), 1};
}

std::vector<std::size_t> collapses(std::span<const std::int64_t> counts) {
  std::vector<std::size_t> steps;
  std::size_t rising = 1;
  for (std::size_t step = 1; step < counts.size(); ++step) {
    // At least half of what piled up must go. Blocks that were there before the pile do not count.
    if (rising >= kLeastRises && 2 * counts[step] <= counts[step - 1] + counts[step - rising])
      steps.push_back(step);
    rising = counts[step] > counts[step - 1] ? rising + 1 : 1;
  }
  return steps;
}

}  // namespace tidemark
