#include "core/analysis/view.h"

namespace tidemark {

View::View(std::shared_ptr<const Source> source, Filter filter)
    : sharedSource(std::move(source)),
      source(*sharedSource),
      filter(std::move(filter)),
      mask_(this->filter.apply(*sharedSource)) {
  if (!mask_.empty()) filtered_.emplace(sharedSource->device, mask_);
}

std::vector<BlockId> View::liveAt(Moment moment) const {
  return survivorsOf({0, moment});
}

std::vector<BlockId> View::allocatedIn(Range range) const {
  std::vector<BlockId> blocks;
  const BlockId end = source.device.blocksBornBefore(range.last + 1);
  for (BlockId id = source.device.blocksBornBefore(range.first); id < end; ++id) {
    if (shows(id)) blocks.push_back(id);
  }
  return blocks;
}

std::vector<BlockId> View::survivorsOf(Range range) const {
  std::vector<BlockId> blocks;
  source.live.forEach(range.last, source.device.blocksBornBefore(range.first), [&](BlockId id) {
    if (shows(id)) blocks.push_back(id);
  });
  return blocks;
}

Hidden View::hiddenAt(Moment moment) const {
  Hidden hidden;
  if (mask_.empty()) return hidden;
  source.live.forEach(moment, 0, [&](BlockId id) {
    if (shows(id)) return;
    hidden.bytes += source.device.blocks[id].size;
    if (StackTable::isPlaceholder(source.siteOf(id))) hidden.withoutStack += source.device.blocks[id].size;
  });
  return hidden;
}

BlockMask maskOf(const Device& device, std::span<const BlockId> blocks) {
  BlockMask mask(device.blocks.size());
  for (const BlockId block : blocks) mask[block] = 1;
  return mask;
}

}  // namespace tidemark
