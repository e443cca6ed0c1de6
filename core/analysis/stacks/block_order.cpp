#include "core/analysis/stacks/block_order.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <numeric>

#include "core/analysis/holders/block_holders.h"
#include "core/base/cancellation.h"
#include "core/base/text.h"
#include "core/index/identity.h"

namespace tidemark {
namespace {

/// For each frame, its place when ordered by file name and line.
std::vector<std::uint32_t> rankFrames(const DeviceIndex& index) {
  std::vector<FrameId> frames(index.stacks.frameCount());
  std::iota(frames.begin(), frames.end(), FrameId());
  std::ranges::sort(frames, {}, [&](FrameId frame) {
    return std::tuple(baseName(index.stacks.file(frame)), index.stacks.frame(frame).line, frame);
  });
  std::vector<std::uint32_t> ranks(frames.size());
  for (std::uint32_t rank = 0; rank < frames.size(); ++rank) ranks[frames[rank]] = rank;
  return ranks;
}

}  // namespace

void sortBlocks(const DeviceIndex& index, std::span<const Category> categories, BlockKey key, bool descending,
                std::vector<BlockId>& blocks) {
  const std::vector<std::uint32_t> ranks =
      key == BlockKey::Site ? rankFrames(index) : std::vector<std::uint32_t>();
  const auto valueOf = [&](BlockId id) -> std::uint64_t {
    const Block& block = index.device.blocks[id];
    switch (key) {
      case BlockKey::Site: return ranks[index.siteOf(id)];
      case BlockKey::Tensor: return shapeOf(index, id);
      case BlockKey::Holder: return mainHolderOf(index.device, id);
      case BlockKey::Requested: return block.requested;
      case BlockKey::Size: return block.size;
      case BlockKey::Category: return static_cast<std::uint64_t>(categories[id]);
      case BlockKey::Born: return block.born;
      case BlockKey::Freed: return block.freed;
      case BlockKey::Lifetime: return index.device.lifetime(block);
      case BlockKey::Stream: return index.recording->contexts[block.context].stream;
      case BlockKey::Address: return block.address;
    }
    return 0;
  };
  std::vector<std::pair<std::uint64_t, BlockId>> keyed;
  keyed.reserve(blocks.size());
  for (const BlockId id : blocks) keyed.emplace_back(descending ? ~valueOf(id) : valueOf(id), id);
  stopIfCancelled();
  boost::sort::pdqsort_branchless(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) {
    return static_cast<bool>((a.first < b.first) | ((a.first == b.first) & (a.second < b.second)));
  });
  for (std::size_t row = 0; row < blocks.size(); ++row) blocks[row] = keyed[row].second;
}

}  // namespace tidemark
