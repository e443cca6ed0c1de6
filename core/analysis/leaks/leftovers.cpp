#include "core/analysis/leaks/leftovers.h"

#include <numeric>

namespace tidemark {

Leftovers::Leftovers(const DeviceIndex& index, const Steps& steps)
    : blocks_(index.device.blocks), steps_(steps.list) {
  HashMap<SiteId, std::vector<BlockId>> found;
  BlockId next;
  for (const Range& step : steps_)
    next = index.live.forEach(step.last, next, [&](BlockId id) { found[index.siteOf(id)].push_back(id); });
  for (auto& [site, blocks] : found) bySite[site] = std::move(blocks);
}

std::size_t Leftovers::stepFrom(Moment moment) const {
  if (moment > steps_.back().last) return steps_.size();
  // Blocks come in order and most are short-lived, so the answer is usually beside the last one.
  for (const std::size_t step : {nearStep_, nearStep_ + 1, nearStep_ - 1}) {
    if (step < steps_.size() && steps_[step].contains(moment)) return nearStep_ = step;
  }
  return nearStep_ = firstEndingFrom(steps_, moment) - steps_.begin();
}

Holdings Leftovers::holdingsOf(std::span<const BlockId> blocks) const {
  Holdings held{std::vector<std::int64_t>(steps_.size() + 1), std::vector<Bytes>(steps_.size() + 1)};
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    // One site's blocks lie far apart.
    constexpr std::size_t kAhead = 16;
    if (i + kAhead < blocks.size()) __builtin_prefetch(&blocks_[blocks[i + kAhead]].born);
    const Block& block = blocks_[blocks[i]];
    held.before += block.born < steps_.front().first;
    for (const auto& [moment, sign] : {std::pair(block.born, 1), std::pair(block.freed, -1)}) {
      const std::size_t step = stepFrom(moment);
      held.counts[step] += sign;
      held.bytes[step] += sign * block.requested;
    }
  }
  for (std::vector<std::int64_t>* series : {&held.counts, &held.bytes}) {
    series->pop_back();
    std::partial_sum(series->begin(), series->end(), series->begin());
  }
  return held;
}

}  // namespace tidemark
