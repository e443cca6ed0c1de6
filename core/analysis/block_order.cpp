#include "core/analysis/block_order.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <numeric>

#include "core/base/text.h"

namespace tidemark {
namespace {

/// For each frame, its place when ordered by file name and line.
std::vector<std::uint32_t> rankFrames(const Source& source) {
  std::vector<FrameId> frames(source.stacks.frameCount());
  std::iota(frames.begin(), frames.end(), 0);
  std::ranges::sort(frames, {}, [&](FrameId frame) {
    return std::tuple(baseName(source.stacks.file(frame)), source.stacks.frame(frame).line, frame);
  });
  std::vector<std::uint32_t> ranks(frames.size());
  for (std::uint32_t rank = 0; rank < frames.size(); ++rank) ranks[frames[rank]] = rank;
  return ranks;
}

}  // namespace

void sortBlocks(const Source& source, BlockKey key, bool descending, std::vector<BlockId>& blocks) {
  const std::vector<std::uint32_t> ranks =
      key == BlockKey::Site ? rankFrames(source) : std::vector<std::uint32_t>();
  const Category* categories = key == BlockKey::Category ? source.categories().data() : nullptr;
  const auto valueOf = [&](BlockId id) -> std::uint64_t {
    const Block& block = source.device.blocks[id];
    switch (key) {
      case BlockKey::Site: return ranks[source.siteOf(id)];
      case BlockKey::Requested: return block.requested;
      case BlockKey::Size: return block.size;
      case BlockKey::Category: return static_cast<std::uint64_t>(categories[id]);
      case BlockKey::Born: return block.born;
      case BlockKey::Freed: return block.freed;
      case BlockKey::Lifetime: return source.device.lifetime(block);
      case BlockKey::Stream: return source.recording->contexts[block.context].stream;
      case BlockKey::Address: return block.address;
    }
    return 0;
  };
  std::vector<std::pair<std::uint64_t, BlockId>> keyed;
  keyed.reserve(blocks.size());
  for (const BlockId id : blocks) keyed.emplace_back(descending ? ~valueOf(id) : valueOf(id), id);
  boost::sort::pdqsort_branchless(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) {
    return static_cast<bool>((a.first < b.first) | ((a.first == b.first) & (a.second < b.second)));
  });
  for (std::size_t row = 0; row < blocks.size(); ++row) blocks[row] = keyed[row].second;
}

}  // namespace tidemark
