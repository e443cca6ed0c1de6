#include "core/analysis/allocator/segment_map.h"

#include <map>

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

std::vector<SegmentRow> rowsByAddress(const DeviceIndex& index, Moment moment) {
  std::vector<const Segment*> live;
  for (const Segment& segment : index.device.segments) {
    if (segment.born > moment) break;
    if (segment.liveAt(moment)) live.push_back(&segment);
  }
  std::ranges::sort(live, {}, &Segment::address);
  std::vector<SegmentRow> rows;
  for (const Segment* segment : live) {
    const Context& context = index.recording->contexts[segment->context];
    if (segment->expandable && !rows.empty() && rows.back().expandable &&
        rows.back().stream == context.stream && rows.back().address + rows.back().size == segment->address) {
      rows.back().size += segment->size;
    } else {
      rows.push_back({segment->address, segment->size, context.stream, context.pool, segment->expandable});
    }
  }
  return rows;
}

}  // namespace

std::vector<SegmentRow> mapSegments(const DeviceIndex& index, Moment moment) {
  const std::vector<Block>& blocks = index.device.blocks;
  std::vector<SegmentRow> rows = rowsByAddress(index, moment);
  index.live.forEach(moment, BlockId(), [&](BlockId id) {
    const auto above = std::ranges::upper_bound(rows, blocks[id].address, {}, &SegmentRow::address);
    if (above == rows.begin()) return;
    SegmentRow& row = *std::prev(above);
    if (blocks[id].address - row.address < static_cast<Address>(row.size)) row.blocks.push_back(id);
  });
  for (SegmentRow& row : rows) {
    std::ranges::sort(row.blocks, {}, [&](BlockId id) { return blocks[id].address; });
    Bytes used = 0;
    const auto addGapUpTo = [&](Bytes offset) {
      row.freeBytes += std::max<Bytes>(offset - used, 0);
      row.largestFree = std::max(row.largestFree, offset - used);
    };
    for (const BlockId id : row.blocks) {
      const auto offset = static_cast<Bytes>(blocks[id].address - row.address);
      addGapUpTo(offset);
      used = std::max(used, offset + blocks[id].size);
    }
    addGapUpTo(row.size);
  }
  std::ranges::stable_sort(rows, {}, [](const SegmentRow& row) { return std::pair(row.stream, row.pool); });
  return rows;
}

std::vector<FragmentationSample> sampleFragmentation(const DeviceIndex& index,
                                                     std::span<const Moment> moments) {
  const Device& device = index.device;
  // A piece of a segment is in use while any block overlaps it.
  struct Piece {
    const Segment* segment;
    Moment usedUntil = 0;
  };
  std::map<Address, Piece> pieces;
  std::size_t nextSegment = 0;
  BlockId nextBlock{};
  std::vector<FragmentationSample> samples;
  for (const Moment moment : moments) {
    stopIfCancelled();
    std::erase_if(pieces, [&](const auto& entry) { return !entry.second.segment->liveAt(moment); });
    for (; nextSegment < device.segments.size() && device.segments[nextSegment].born <= moment;
         ++nextSegment) {
      const Segment& segment = device.segments[nextSegment];
      if (!segment.liveAt(moment)) continue;
      pieces[segment.address] = {&segment};
      if (segment.expandable) nextBlock = {};  // what is left of a piece after an unmap may hold older blocks
    }
    nextBlock = index.live.forEach(moment, nextBlock, [&](BlockId id) {
      const Block& block = device.blocks[id];
      auto piece = pieces.upper_bound(block.address);
      if (piece != pieces.begin() && std::prev(piece)->second.segment->end() > block.address) --piece;
      for (; piece != pieces.end() && piece->first < block.address + block.size; ++piece) {
        piece->second.usedUntil = std::max(piece->second.usedUntil, block.freed);
      }
    });
    const Level level = index.levels.at(moment);
    Bytes inUse = 0;
    for (const auto& [address, piece] : pieces) inUse += piece.usedUntil > moment ? piece.segment->size : 0;
    samples.push_back({level.reserved, std::max<Bytes>(inUse - level.active, 0)});
  }
  return samples;
}

}  // namespace tidemark
