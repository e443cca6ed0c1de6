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

}  // namespace tidemark
