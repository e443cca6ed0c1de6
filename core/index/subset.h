#pragma once

#include <span>

#include "core/index/device_index.h"

namespace tidemark {

struct Hidden {
  Bytes bytes = 0;
  /// The part of `bytes` that has no stack for a path to match, such as the backward pass.
  Bytes withoutStack = 0;
};

/// Some of a device's blocks, such as those that pass a filter.
class Subset {
 public:
  /// `index` must outlive this.
  Subset(const DeviceIndex& index, BlockMask mask);
  Subset(const Subset&) = delete;

  bool isWhole() const { return mask_.empty(); }
  bool shows(BlockId block) const { return mask_.empty() || mask_[block]; }
  /// Of the blocks shown.
  const Levels& levels() const { return filtered_ ? *filtered_ : index.levels; }

  std::vector<BlockId> liveAt(Moment moment) const;
  std::vector<BlockId> allocatedIn(Range range) const;
  /// Allocated in `range` and still alive at its end.
  std::vector<BlockId> survivorsOf(Range range) const;
  /// In active bytes.
  Hidden hiddenAt(Moment moment) const;

  const DeviceIndex& index;

 private:
  BlockMask mask_;
  std::optional<Levels> filtered_;
};

BlockMask maskOf(const Device& device, std::span<const BlockId> blocks);

}  // namespace tidemark
