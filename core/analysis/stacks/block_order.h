#pragma once

#include <span>

#include "core/index/device_index.h"

namespace tidemark {

enum class BlockKey : std::uint8_t {
  Site,
  Tensor,
  Holder,
  Requested,
  Size,
  Category,
  Born,
  Freed,
  Lifetime,
  Stream,
  Address
};

/// Ties keep the order of allocation. `categories` is by block.
void sortBlocks(const DeviceIndex& index, std::span<const Category> categories, BlockKey key, bool descending,
                std::vector<BlockId>& blocks);

}  // namespace tidemark
