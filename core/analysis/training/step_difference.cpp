#include "core/analysis/training/step_difference.h"

namespace tidemark {
namespace {

double medianPeak(const std::vector<Peak>& peaks, std::size_t except) {
  std::vector<Bytes> others;
  for (std::size_t step = 0; step < peaks.size(); ++step) {
    if (step != except) others.push_back(peaks[step].level.active);
  }
  const auto middle = others.begin() + (std::ssize(others) / 2);
  std::ranges::nth_element(others, middle);
  return static_cast<double>(*middle);
}

std::optional<std::size_t> findOrdinaryStep(const DeviceIndex& index, const Steps& steps, std::size_t step) {
  const std::vector<Peak>& peaks = steps.peaks;
  if (peaks.size() < 2) return std::nullopt;
  const double median = medianPeak(peaks, step);
  const auto ordinary = [&](std::size_t other) {
    const Range& range = steps.list[other];
    const auto oom = std::ranges::lower_bound(index.device.ooms, range.first, {}, &Oom::moment);
    const bool failed = oom != index.device.ooms.end() && range.contains(oom->moment);
    const auto peak = static_cast<double>(peaks[other].level.active);
    return !failed && peak <= 1.15 * median && peak >= 0.7 * median;
  };
  // The first step builds state that no later one does, so it is the last resort.
  for (std::size_t other = step; other-- > 1;) {
    if (ordinary(other)) return other;
  }
  for (std::size_t other = step + 1; other < peaks.size(); ++other) {
    if (ordinary(other)) return other;
  }
  return step > 0 && ordinary(0) ? std::optional<std::size_t>(0) : std::nullopt;
}

HashMap<SiteId, std::vector<BlockId>> blocksBySite(const DeviceIndex& index, Range range) {
  HashMap<SiteId, std::vector<BlockId>> bySite;
  const BlockId end = index.device.blocksBornBefore(range.last + 1);
  for (BlockId id = index.device.blocksBornBefore(range.first); id < end; ++id)
    bySite[index.siteOf(id)].push_back(id);
  return bySite;
}

}  // namespace

std::optional<std::size_t> findUnusualStep(const Steps& steps) {
  const std::vector<Peak>& peaks = steps.peaks;
  if (peaks.size() < 3) return std::nullopt;
  const std::size_t step =
      std::ranges::max_element(peaks, {}, [](const Peak& peak) { return peak.level.active; }) - peaks.begin();
  // A leak lifts the last step above the median too, but not above the step before it.
  const auto neighbour = static_cast<double>(peaks[step > 0 ? step - 1 : 1].level.active);
  const bool unusual =
      static_cast<double>(peaks[step].level.active) > 1.25 * std::max(medianPeak(peaks, step), neighbour);
  return unusual ? std::optional(step) : std::nullopt;
}

std::optional<StepDifference> compareWithOrdinaryStep(const DeviceIndex& index, const Steps& steps,
                                                      std::size_t step, Moment until) {
  const auto ordinary = findOrdinaryStep(index, steps, step);
  if (!ordinary) return std::nullopt;
  const std::vector<Block>& blocks = index.device.blocks;
  auto before = blocksBySite(index, steps.list[*ordinary]);
  const auto bytesOf = [&](std::span<const BlockId> ids) {
    Bytes total = 0;
    for (const BlockId id : ids) total += blocks[id].requested;
    return total;
  };
  const Bytes excess = index.levels.peak({steps.list[step].first, until}).level.active -
                       index.levels.peak(steps.list[*ordinary]).level.active;

  std::optional<StepDifference> first;
  for (const auto& [site, now] : blocksBySite(index, {steps.list[step].first, until})) {
    const std::vector<BlockId>& usual = before[site];
    const std::size_t common = std::min(now.size(), usual.size());
    std::optional<StepDifference> found;
    // A one-off block, such as a workspace, shifts the order of a site's blocks. That alone makes none
    // larger.
    const bool grew =
        10 * bytesOf(std::span(now).first(common)) > 11 * bytesOf(std::span(usual).first(common));
    for (std::size_t i = 0; grew && i < common && !found; ++i) {
      if (10 * blocks[now[i]].requested > 11 * blocks[usual[i]].requested) {
        found = {steps.numberOf(step),     steps.numberOf(*ordinary), now[i], true,
                 blocks[now[i]].requested, blocks[usual[i]].requested};
      }
    }
    // A stray scalar for a log line explains nothing.
    if (!found && now.size() > common && 100 * bytesOf(std::span(now).subspan(common)) >= excess) {
      found = {steps.numberOf(step), steps.numberOf(*ordinary), now[common], false,
               std::ssize(now),      std::ssize(usual)};
    }
    if (found && (!first || found->block < first->block)) first = found;
  }
  return first;
}

}  // namespace tidemark
