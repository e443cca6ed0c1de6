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

/// The same for the blocks of one site, by the innermost line of a library other than PyTorch that it called.
std::vector<SiteTotal> totalsBeneath(const DeviceIndex& index, SiteId site, std::span<const BlockId> blocks);

/// The lines by which a chart tells blocks apart.
struct MainLines {
  static constexpr std::size_t kMost = 8;

  /// A stack's site. If one site holds over a third of the memory through a library, the library's line
  /// beneath it.
  std::vector<FrameId> ofStack;
  /// Those that hold the most over time, in the order of their ids, which stays as a recording grows.
  std::vector<FrameId> largest;
};

MainLines findMainLines(const DeviceIndex& index);

}  // namespace tidemark
