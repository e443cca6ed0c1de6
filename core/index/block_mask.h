#pragma once

#include "core/index/levels.h"

namespace tidemark {

/// The blocks of which `holds(block)` is true.
template <class Predicate>
BlockMask maskWhere(const Device& device, Predicate holds) {
  BlockMask mask(device.blocks.size());
  std::ranges::transform(device.blocks, mask.begin(), holds);
  return mask;
}

}  // namespace tidemark
