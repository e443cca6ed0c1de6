#include "core/index/subset.h"

#include "core/base/errors.h"

namespace tidemark {

Subset::Subset(const DeviceIndex& index, BlockMask mask) : index(index), mask_(std::move(mask)) {
  if (mask_.empty()) return;
  checkInvariant(mask_.size() == index.device.blocks.size(), "a mask has a flag for every block");
  filtered_.emplace(index.device, mask_);
}

std::vector<BlockId> Subset::liveAt(Moment moment) const {
  return survivorsOf({0, moment});
}

std::vector<BlockId> Subset::allocatedIn(Range range) const {
  std::vector<BlockId> blocks;
  const BlockId end = index.device.blocksBornBefore(range.last + 1);
  for (BlockId id = index.device.blocksBornBefore(range.first); id < end; ++id) {
    if (shows(id)) blocks.push_back(id);
  }
  return blocks;
}

std::vector<BlockId> Subset::survivorsOf(Range range) const {
  std::vector<BlockId> blocks;
  index.live.forEach(range.last, index.device.blocksBornBefore(range.first), [&](BlockId id) {
    if (shows(id)) blocks.push_back(id);
  });
  return blocks;
}

Hidden Subset::hiddenAt(Moment moment) const {
  Hidden hidden;
  if (mask_.empty()) return hidden;
  index.live.forEach(moment, BlockId(), [&](BlockId id) {
    if (shows(id)) return;
    hidden.bytes += index.device.blocks[id].size;
    if (StackTable::isPlaceholder(index.siteOf(id))) hidden.withoutStack += index.device.blocks[id].size;
  });
  return hidden;
}

BlockMask maskOf(const Device& device, std::span<const BlockId> blocks) {
  BlockMask mask(device.blocks.size());
  for (const BlockId block : blocks) mask[block] = 1;
  return mask;
}

}  // namespace tidemark
