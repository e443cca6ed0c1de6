#include "core/model/allocator_settings.h"

#include <algorithm>
#include <bit>

namespace tidemark {

Bytes Rounding::apply(Bytes requested) const {
  const auto size = static_cast<std::uint64_t>(std::max(requested + padding, kMinBlock));
  const int interval = std::clamp(static_cast<int>(std::bit_width(size / kMiB)) - 1, 0, 15);
  const auto parts = static_cast<std::uint64_t>(divisions[interval]);
  const bool divided = parts > 1 && size > kMinBlock * parts;
  const std::uint64_t unit = divided ? std::bit_floor(size) / std::bit_floor(parts) : kMinBlock;
  return static_cast<Bytes>((size + unit - 1) & ~(unit - 1));
}

}  // namespace tidemark
