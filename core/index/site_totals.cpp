#include "core/index/site_totals.h"

#include <cmath>
#include <numeric>

namespace tidemark {
namespace {

std::optional<FrameId> libraryLineOf(const DeviceIndex& index, StackId stack) {
  const std::vector<FrameId> frames = index.sites.beneathSite(stack);
  const auto line =
      std::ranges::find_if(frames, [&](FrameId frame) { return index.sites.isOtherLibrary(frame); });
  return line == frames.end() ? std::nullopt : std::optional(*line);
}

}  // namespace

std::vector<SiteTotal> totalsBySite(const DeviceIndex& index, std::span<const BlockId> blocks) {
  HashMap<SiteId, SiteTotal> totals;
  for (const BlockId id : blocks) {
    SiteTotal& total = totals[index.siteOf(id)];
    total.bytes += index.device.blocks[id].requested;
    ++total.count;
  }
  return ranked(totals);
}

std::vector<SiteTotal> ranked(const HashMap<SiteId, SiteTotal>& totals) {
  std::vector<SiteTotal> list;
  list.reserve(totals.size());
  for (const auto& [site, total] : totals) list.push_back({site, total.bytes, total.count});
  std::ranges::sort(list, {}, [](const SiteTotal& total) { return std::pair(-total.bytes, total.site); });
  return list;
}

std::vector<SiteTotal> totalsBeneath(const DeviceIndex& index, SiteId site, std::span<const BlockId> blocks) {
  HashMap<StackId, SiteTotal> byStack;
  for (const BlockId id : blocks) {
    const Block& block = index.device.blocks[id];
    if (index.siteOf(id) != site) continue;
    byStack[block.stack].bytes += block.requested;
    ++byStack[block.stack].count;
  }
  HashMap<SiteId, SiteTotal> totals;
  for (const auto& [stack, total] : byStack) {
    const std::optional<FrameId> line = libraryLineOf(index, stack);
    if (!line) continue;
    totals[*line].bytes += total.bytes;
    totals[*line].count += total.count;
  }
  return ranked(totals);
}

MainLines findMainLines(const DeviceIndex& index) {
  const Device& device = index.device;
  MainLines lines{index.stacks.derive<FrameId>(
      index.sites.of(kEmptyStack), [&](FrameId, StackId stack) { return index.sites.of(stack); })};
  // A block's mean over the recording, and its size again if it is alive at the peak.
  std::vector<double> weights(lines.ofStack.size());
  const Moment peak = index.levels.peak().moment;
  const double moments = device.lastMoment() + 1.0;
  for (const Block& block : device.blocks) {
    const double share = (std::min<double>(block.freed, moments) - block.born) / moments;
    weights[block.stack] += static_cast<double>(block.size) * (share + (block.liveAt(peak) ? 1 : 0));
  }
  const auto rank = [&] {
    HashMap<SiteId, SiteTotal> totals;
    for (StackId stack{}; stack < weights.size(); ++stack) {
      if (weights[stack] > 0 && !StackTable::isPlaceholder(lines.ofStack[stack]))
        totals[lines.ofStack[stack]].bytes += std::llround(weights[stack]);
    }
    return ranked(totals);
  };
  std::vector<SiteTotal> totals = rank();
  const double all = std::reduce(weights.begin(), weights.end());
  for (StackId stack{};
       !totals.empty() && 3 * static_cast<double>(totals[0].bytes) > all && stack < weights.size(); ++stack) {
    if (weights[stack] > 0 && lines.ofStack[stack] == totals[0].site)
      lines.ofStack[stack] = libraryLineOf(index, stack).value_or(totals[0].site);
  }
  totals = rank();
  lines.largest.assign_range(totals | std::views::take(MainLines::kMost) |
                             std::views::transform(&SiteTotal::site));
  std::ranges::sort(lines.largest);
  return lines;
}

}  // namespace tidemark
