#include "core/analysis/leaks/leftovers.h"

#include <numeric>

namespace tidemark {

Leftovers::Leftovers(const DeviceIndex& index, const Steps& steps)
    : blocks_(index.device.blocks), steps_(steps.list) {
  BlockId next;
  for (const Range& step : steps_)
    next = index.live.forEach(step.last, next, [&](BlockId id) { bySite[index.siteOf(id)].push_back(id); });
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
  for (const BlockId id : blocks) {
    const Block& block = blocks_[id];
    held.before += block.born < steps_.front().first;
    for (const auto& [moment, sign] : {std::pair(block.born, 1), std::pair(block.freed, -1)}) {
      held.counts[stepFrom(moment)] += sign;
      held.bytes[stepFrom(moment)] += sign * block.requested;
    }
  }
  for (std::vector<std::int64_t>* series : {&held.counts, &held.bytes}) {
    series->pop_back();
    std::partial_sum(series->begin(), series->end(), series->begin());
  }
  return held;
}

}  // namespace tidemark
