#include "core/model/builder/block_sizes.h"

#include <map>

namespace tidemark {
namespace {

/// Replays the large pool of segments that are not expandable: only there is a remainder left unsplit.
class LargePool {
 public:
  LargePool(Device& device, Bytes maxSplitSize)
      : device_(device), maxSplitSize_(maxSplitSize), settled_(device.blocks.size()) {}

  void replay() {
    std::vector<BlockId> large;
    for (BlockId id{}; id < device_.blocks.size(); ++id) {
      Block& block = device_.blocks[id];
      const Bytes rounded = device_.rounding.apply(block.requested);
      settled_[id] = block.size != 0;
      if (block.size == 0) block.size = rounded;
      if (rounded <= kSmallRequest) continue;
      large.push_back(id);
      if (block.born == 0) blocks_[block.address] = id;
    }
    for (const BlockId id : large) place(id);
  }

 private:
  void place(BlockId id) {
    Block& block = device_.blocks[id];
    const Segment* segment = segmentAround(block);
    if (!segment || segment->expandable) return;
    const auto self = blocks_.insert_or_assign(block.address, id).first;
    // Freed blocks are dropped only when they are in the way.
    const auto isFreed = [&](auto entry) { return device_.blocks[entry->second].freed <= block.born; };
    auto next = std::next(self);
    while (next != blocks_.end() && isFreed(next)) next = blocks_.erase(next);
    while (self != blocks_.begin() && isFreed(std::prev(self))) blocks_.erase(std::prev(self));

    const Address gapEnd = next == blocks_.end() ? segment->end() : std::min(next->first, segment->end());
    fit(id, static_cast<Bytes>(gapEnd - block.address));
    // A new block starts where its neighbour ends, which settles a neighbour older than the trace.
    if (block.born != 0 && self != blocks_.begin() && std::prev(self)->first >= segment->address) {
      fit(std::prev(self)->second, static_cast<Bytes>(block.address - std::prev(self)->first));
    }
  }

  void fit(BlockId id, Bytes gap) {
    Block& block = device_.blocks[id];
    const Bytes rounded = device_.rounding.apply(block.requested);
    const bool unsplit = gap - rounded <= kSmallRequest || rounded >= maxSplitSize_;
    if (!settled_[id] && gap >= rounded && unsplit) block.size = gap;
  }

  const Segment* segmentAround(const Block& block) {
    const std::vector<Segment>& all = device_.segments;
    for (; nextSegment_ < all.size() && all[nextSegment_].born <= block.born; ++nextSegment_) {
      const Segment& segment = all[nextSegment_];
      segments_.erase(segments_.lower_bound(segment.address), segments_.lower_bound(segment.end()));
      segments_[segment.address] = &segment;
    }
    const auto above = segments_.upper_bound(block.address);
    if (above == segments_.begin()) return nullptr;
    const Segment* segment = std::prev(above)->second;
    return segment->liveAt(block.born) && block.address < segment->end() ? segment : nullptr;
  }

  Device& device_;
  Bytes maxSplitSize_;
  std::vector<bool> settled_;
  std::map<Address, BlockId> blocks_;
  std::map<Address, const Segment*> segments_;
  std::size_t nextSegment_ = 0;
};

struct SizeSample {
  Bytes requested;
  Bytes size;
  int weight;
};

/// The sizes that the final state gives, and the distances between blocks allocated one after the other.
std::vector<SizeSample> sampleSizes(const Device& device) {
  constexpr std::size_t kEnough = 20'000;
  constexpr int kStatedWeight = 10;
  std::vector<SizeSample> samples;
  for (std::size_t i = 0; i < device.blocks.size() && samples.size() < kEnough; ++i) {
    const Block& block = device.blocks[i];
    if (block.size != 0) {
      samples.push_back({block.requested, block.size, kStatedWeight});
    } else if (i + 1 < device.blocks.size() && block.born != 0 && block.liveAt(device.blocks[i + 1].born)) {
      samples.push_back(
          {block.requested, static_cast<Bytes>(device.blocks[i + 1].address - block.address), 1});
    }
  }
  return samples;
}

}  // namespace

Rounding inferRounding(const Device& device) {
  constexpr Bytes kNpuPadding = 32;
  const std::vector<SizeSample> samples = sampleSizes(device);
  const auto score = [&](const Rounding& rounding) {
    std::int64_t matches = 0;
    for (const SizeSample& sample : samples) {
      const Bytes rounded = rounding.apply(sample.requested);
      // A block smaller than the rule allows disproves it; a larger one may just hold a remainder.
      if (sample.size > 0 && sample.size < rounded) matches -= std::int64_t{4} * sample.weight;
      if (sample.size == rounded) matches += sample.weight;
    }
    return matches;
  };
  Rounding best;
  std::int64_t bestScore = score(best);
  for (const int divisions : {0, 64, 32, 16, 8, 4, 2}) {
    for (const Bytes padding : {Bytes{0}, kNpuPadding}) {
      Rounding candidate{.padding = padding};
      candidate.divisions.fill(divisions);
      if (const std::int64_t candidateScore = score(candidate); candidateScore > bestScore) {
        best = candidate;
        bestScore = candidateScore;
      }
    }
  }
  return best;
}

void rebuildBlockSizes(Device& device, Bytes maxSplitSize) {
  LargePool(device, maxSplitSize).replay();
}

}  // namespace tidemark
