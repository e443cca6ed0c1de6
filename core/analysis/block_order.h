#pragma once

#include "core/analysis/source.h"

namespace tidemark {

enum class BlockKey : std::uint8_t {
  Site,
  Requested,
  Size,
  Category,
  Born,
  Freed,
  Lifetime,
  Stream,
  Address
};

/// Ties keep the order of allocation.
void sortBlocks(const Source& source, BlockKey key, bool descending, std::vector<BlockId>& blocks);

}  // namespace tidemark
