#pragma once

#include <span>

#include "core/index/device_index.h"

namespace tidemark {

struct SiteTotal {
  SiteId site{};
  Bytes bytes = 0;
  std::int64_t count = 0;
};

/// Requested bytes, largest first.
std::vector<SiteTotal> totalsBySite(const DeviceIndex& index, std::span<const BlockId> blocks);

/// Orders by bytes, largest first.
std::vector<SiteTotal> ranked(const HashMap<SiteId, SiteTotal>& totals);

}  // namespace tidemark
