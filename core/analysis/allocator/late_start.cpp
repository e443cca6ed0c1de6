#include "core/analysis/allocator/late_start.h"

#include <ranges>

namespace tidemark {
namespace {

/// Takes up the free space of a segment, in requests that come from its own pool.
void fill(CachingAllocator& allocator, CachingAllocator::Request request, bool isSmall,
          std::vector<CachingAllocator::Handle>& fillers) {
  for (Bytes left = request.bytes; left > (isSmall ? 0 : kSmallRequest); left -= request.bytes) {
    request.bytes = isSmall ? std::min(left, kSmallRequest) : left;
    if (const auto handle = allocator.allocate(request)) fillers.push_back(*handle);
  }
}

}  // namespace

bool startsLate(const DeviceIndex& index) {
  const Level start = index.levels.at(0);
  return start.reserved > 0 || start.active > 0;
}

bool placeOlderBlocks(const DeviceIndex& index, OlderLayout layout, bool expandable,
                      CachingAllocator& allocator,
                      const std::function<bool(BlockId, const CachingAllocator::Request&)>& place) {
  const Device& device = index.device;
  std::vector<BlockId> blocks;
  for (BlockId id{}; id < device.blocksBornBefore(1); ++id) blocks.push_back(id);
  std::ranges::sort(blocks, {}, [&](BlockId id) { return device.blocks[id].address; });
  std::vector<bool> isPlaced(blocks.size());
  const auto requestFor = [&](Bytes bytes, ContextId context) {
    const Context& shared = index.recording->contexts[context];
    return CachingAllocator::Request{bytes, shared.stream, shared.pool};
  };

  // Free space is allocated too, until all is in place. So each request can go only where it was.
  std::vector<CachingAllocator::Handle> fillers;
  for (const Segment& segment : device.segments) {
    if (segment.born > 0 || layout != OlderLayout::AsRecorded) break;
    auto block = std::ranges::lower_bound(blocks, segment.address, {},
                                          [&](BlockId id) { return device.blocks[id].address; });
    const bool holdsSmall = block != blocks.end() && device.blocks[*block].address < segment.end() &&
                            device.blocks[*block].size <= kSmallRequest;
    const bool isSmall = holdsSmall || segment.size == segmentSizeFor(0);
    if (!expandable) {
      CachingAllocator::Request whole = requestFor(isSmall ? kMinBlock : segment.size, segment.context);
      whole.segmentAddress = segment.address;
      if (const auto handle = allocator.allocate(whole)) allocator.free(*handle);
    }
    Address at = segment.address;
    const auto fillUpTo = [&](Address end) {
      fill(allocator, requestFor(static_cast<Bytes>(end - std::min(at, end)), segment.context), isSmall,
           fillers);
    };
    for (; block != blocks.end() && device.blocks[*block].address < segment.end(); ++block) {
      const Block& older = device.blocks[*block];
      fillUpTo(older.address);
      if (!place(*block, requestFor(older.requested, segment.context))) return false;
      isPlaced[*block] = true;
      at = older.address + older.size;
    }
    fillUpTo(segment.end());
  }
  for (const BlockId id : blocks) {
    if (!isPlaced[id] && !place(id, requestFor(device.blocks[id].requested, device.blocks[id].context)))
      return false;
  }
  for (const CachingAllocator::Handle filler : fillers) allocator.free(filler);
  return true;
}

}  // namespace tidemark
