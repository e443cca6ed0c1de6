#include "core/index/site_totals.h"

namespace tidemark {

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
    const std::vector<FrameId> frames = index.sites.beneathSite(stack);
    const auto line =
        std::ranges::find_if(frames, [&](FrameId frame) { return index.sites.isOtherLibrary(frame); });
    if (line == frames.end()) continue;
    totals[*line].bytes += total.bytes;
    totals[*line].count += total.count;
  }
  return ranked(totals);
}

}  // namespace tidemark
