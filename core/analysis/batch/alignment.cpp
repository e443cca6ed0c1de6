#include "core/analysis/batch/alignment.h"

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

/// Walks through the allocations of two recordings side by side. They differ here and there, since kernels
/// are chosen by size, and may have different numbers of steps. So where they part, it looks for the place in
/// the other that goes on alike for longest.
class Aligner {
 public:
  Aligner(const Sample& base, const Sample& other)
      : base_(base.index->device),
        other_(other.index->device),
        basePlaces_(placesOf(*base.index)),
        otherPlaces_(placesOf(*other.index)) {
    for (std::size_t law = 0; law < kLaws.size(); ++law)
      factors_[law] = kLaws[law].factor(base.workload, other.workload);
    for (BlockId id = other_.blocksBornBefore(1); id < other_.blocks.size(); ++id)
      byPlace_[otherPlaces_[id]].push_back(id);
  }

  std::vector<Laws> run() const {
    std::vector<Laws> laws(base_.blocks.size());
    matchOlderBlocks(laws);
    BlockId next = other_.blocksBornBefore(1);
    std::size_t missed = 0;
    for (BlockId id = base_.blocksBornBefore(1); id < base_.blocks.size(); ++id) {
      stopIfCancelled(id);
      const std::optional<BlockId> counterpart =
          lawsBetween(id, next).any() && lawsBetween(id + 1, next + 1).any() ? next : search(id, next);
      if (counterpart) {
        laws[id] = lawsBetween(id, *counterpart);
        next = *counterpart + 1;
      } else if (++missed > 1000 + (laws.size() / 4)) {
        break;  // a search is slow, and the answer is plain by now
      }
    }
    return laws;
  }

 private:
  Laws lawsForSizes(Bytes ofBase, Bytes ofOther) const {
    // A sequence that is shifted by one token is not quite in proportion.
    constexpr double kTolerance = 0.02;
    Laws laws;
    for (std::size_t law = 0; law < kLaws.size(); ++law) {
      const double expected = static_cast<double>(ofBase) * factors_[law];
      laws[law] = factors_[law] == 1
                      ? ofBase == ofOther
                      : std::abs(expected - static_cast<double>(ofOther)) <= kTolerance * expected;
    }
    return laws;
  }

  Laws lawsBetween(BlockId ofBase, BlockId ofOther) const {
    if (ofBase >= base_.blocks.size() || ofOther >= other_.blocks.size() ||
        basePlaces_[ofBase] != otherPlaces_[ofOther])
      return {};
    return lawsForSizes(base_.blocks[ofBase].requested, other_.blocks[ofOther].requested);
  }

  std::optional<BlockId> search(BlockId id, BlockId near) const {
    constexpr std::size_t kMostTried = 2048;
    constexpr std::uint32_t kConvincingRun = 48;
    const auto found = byPlace_.find(basePlaces_[id]);
    if (found == byPlace_.end()) return std::nullopt;
    const std::vector<BlockId>& candidates = found->second;
    const std::size_t first = std::ranges::lower_bound(candidates, near) - candidates.begin();
    std::optional<BlockId> best;
    std::uint32_t longest = 0;
    for (std::size_t i = 0; i < std::min(candidates.size(), kMostTried) && longest < kConvincingRun; ++i) {
      const BlockId candidate = candidates[(first + i) % candidates.size()];
      std::uint32_t run = 0;
      while (run < kConvincingRun && lawsBetween(id + run, candidate + run).any()) ++run;
      if (run <= longest) continue;
      longest = run;
      best = candidate;
    }
    if (longest >= 3) return best;
    // A short run elsewhere may be chance.
    return lawsBetween(id, near).any() ? std::optional(near) : std::nullopt;
  }

  /// Those from before the recordings are in no order.
  void matchOlderBlocks(std::vector<Laws>& laws) const {
    HashMap<Bytes, std::int64_t> left;
    for (BlockId id{}, end = other_.blocksBornBefore(1); id < end; ++id) ++left[other_.blocks[id].requested];
    for (const double factor : factors_) {
      for (BlockId id{}, end = base_.blocksBornBefore(1); id < end; ++id) {
        const Bytes size = base_.blocks[id].requested;
        const Bytes expected = std::llround(static_cast<double>(size) * factor);
        if (laws[id].none() && left[expected]-- > 0) laws[id] = lawsForSizes(size, expected);
      }
    }
  }

  const Device& base_;
  const Device& other_;
  std::vector<std::uint32_t> basePlaces_;
  std::vector<std::uint32_t> otherPlaces_;
  /// By law: the other's size over the base's.
  std::array<double, kLaws.size()> factors_{};
  HashMap<std::uint32_t, std::vector<BlockId>> byPlace_;
};

}  // namespace

std::vector<std::uint32_t> placesOf(const DeviceIndex& index) {
  const auto ofStack = index.stacks.derive<std::size_t>(0, [&](std::size_t outer, StackId stack) {
    const FrameId frame = index.stacks.innermost(stack);
    // Native frames differ with the kernel that is chosen.
    if (index.sites.hasPython() && !index.sites.isPython(frame)) return outer;
    boost::hash_combine(outer, index.stacks.function(frame));
    return outer;
  });
  return index.device.blocks | std::views::transform([&](const Block& block) {
           return static_cast<std::uint32_t>(ofStack[block.stack]);
         }) |
         std::ranges::to<std::vector>();
}

std::vector<Laws> align(const Sample& base, const Sample& other) {
  return Aligner(base, other).run();
}

}  // namespace tidemark
