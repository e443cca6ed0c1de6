#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "core/model/types.h"

namespace tidemark {

/// Requests up to this size come from the small pool. A large block is split only if more is left.
constexpr Bytes kSmallRequest = kMiB;
constexpr Bytes kMinBlock = 512;

/// How the caching allocator turns a request into a block size.
struct Rounding {
  /// `roundup_power2_divisions` for sizes from 1 MiB (and below), 2 MiB, 4 MiB, ...; 0 is off.
  std::array<int, 16> divisions{};
  /// Added before rounding; 32 on most Ascend NPUs.
  Bytes padding = 0;

  Bytes apply(Bytes requested) const;
};

struct AllocatorSettings {
  /// False when the file has none, as before PyTorch 2.3.
  bool recorded = false;
  Rounding rounding;
  Bytes maxSplitSize = std::numeric_limits<Bytes>::max();
  /// Every recorded setting, as text to show.
  std::vector<std::pair<std::string, std::string>> shown;
};

}  // namespace tidemark
