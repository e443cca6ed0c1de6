#include "core/analysis/leaks/trend_holders.h"

#include "core/analysis/holders/block_holders.h"
#include "core/base/cancellation.h"

namespace tidemark {
namespace {

Bytes shareOf(Bytes whole, Bytes part, Bytes of) {
  return std::llround(static_cast<double>(whole) * static_cast<double>(part) /
                      static_cast<double>(std::max<Bytes>(of, 1)));
}

/// The step of a path at which it fans out the most. That is the container that fills: `errors[*]` for both
/// `errors[*].__traceback__.run():x` and `errors[*].args[*]`.
HolderId containerOf(const Recording& recording, HolderId holder) {
  std::pair<double, HolderId> widest{1, holder};
  for (; holder != kNoHolder; holder = recording.holders[holder].parent) {
    const Holder& step = recording.holders[holder];
    const double fan =
        static_cast<double>(step.objects) / static_cast<double>(recording.holders[step.parent].objects);
    if (fan > 1 && fan >= widest.first) widest = {fan, holder};
  }
  return widest.second;
}

/// Searches are few, and each sees only the blocks that a trend has by then. This takes the one that tells
/// the most, and scales what it found up to the whole trend.
class HolderPoll {
 public:
  /// A block counts once it is `leastAge` steps old. Until then the loop's own variables may hold it too.
  HolderPoll(const DeviceIndex& index, const Steps& steps, std::size_t leastAge)
      : recording_(*index.recording), device_(index.device), steps_(steps.list), leastAge_(leastAge) {}

  /// Returns whether any search found one of its blocks.
  bool describe(Trend& trend) const {
    const std::optional<Moment> moment = bestSearch(trend);
    if (!moment) return false;
    HashMap<HolderId, HolderTotal> totals;
    Bytes seen = 0;
    Bytes throughViews = 0;
    Bytes viewBytes = 0;
    for (const BlockId id : trend.blocks) {
      const Block& block = device_.blocks[id];
      const Sighting sighting = device_.sightingAt(id, *moment);
      if (*moment < countsFrom(block, sighting) || *moment >= block.freed) continue;
      seen += block.requested;
      totals[sighting.holder].bytes += block.requested;
      if (sighting.tensorBytes == 0 || 2 * sighting.tensorBytes > block.requested) continue;
      throughViews += block.requested;
      viewBytes = sighting.tensorBytes;
    }
    totals.erase(kNoHolder);
    for (const auto& [holder, total] : totals)
      trend.heldBy.push_back({holder, shareOf(trend.bytes, total.bytes, seen)});
    if (2 * throughViews > seen) trend.viewBytes = viewBytes;
    return true;
  }

 private:
  Moment countsFrom(const Block& block, const Sighting& sighting) const {
    // What an instruction has just made is not in any variable yet.
    const std::size_t age = std::max<std::size_t>(leastAge_, !recording_.holders[sighting.holder].isInPython);
    if (age == 0) return block.born;
    const auto later = static_cast<std::size_t>(firstEndingFrom(steps_, block.born) - steps_.begin()) + age;
    return later < steps_.size() ? steps_[later].first : kNever;
  }

  std::optional<Moment> bestSearch(const Trend& trend) const {
    const std::vector<HolderSearch>& searches = device_.searches;
    const auto firstFrom = [&](Moment moment) {
      return std::ranges::lower_bound(searches, moment, {}, &HolderSearch::moment) - searches.begin();
    };
    // How many more bytes each search has a holder for than the one before.
    std::vector<Bytes> changes(searches.size() + 1);
    for (const BlockId id : trend.blocks) {
      stopIfCancelled(id);
      const Block& block = device_.blocks[id];
      Moment until = block.freed;
      for (const auto& [same, sighting] : device_.sightings.of(id) | std::views::reverse) {
        const Moment from = std::max(sighting.moment, countsFrom(block, sighting));
        if (sighting.holder != kNoHolder && from < until) {
          changes[firstFrom(from)] += block.requested;
          changes[firstFrom(until)] -= block.requested;
        }
        until = sighting.moment;
      }
    }
    // After the loop its variables may be gone, and what is left has worse names. So such a search must
    // tell much more than the others.
    constexpr Bytes kHandicap = 64;
    std::optional<Moment> best;
    Bytes found = 0;
    Bytes bestScore = 1;
    for (std::size_t i = 0; i < searches.size(); ++i) {
      found += changes[i];
      const Bytes score = searches[i].atExit || searches[i].moment >= steps_.back().last
                              ? (found + kHandicap - 1) / kHandicap
                              : found;
      if (score < bestScore) continue;
      bestScore = score;
      best = searches[i].moment;
    }
    return best;
  }

  const Recording& recording_;
  const Device& device_;
  const std::vector<Range>& steps_;
  std::size_t leastAge_;
};

/// Adds up `heldBy` by holder, and sets `container` and `holder` from it.
void settleHolder(const Recording& recording, Trend& trend) {
  std::map<HolderId, Bytes> byHolder;
  std::map<HolderId, Bytes> byContainer;
  for (const HolderTotal& share : std::exchange(trend.heldBy, {})) {
    byHolder[share.holder] += share.bytes;
    byContainer[containerOf(recording, share.holder)] += share.bytes;
  }
  for (const auto& [holder, bytes] : byHolder) trend.heldBy.push_back({holder, bytes});
  std::ranges::stable_sort(trend.heldBy, std::greater(), &HolderTotal::bytes);

  const auto most = std::ranges::max_element(byContainer, {}, [](const auto& entry) { return entry.second; });
  if (most == byContainer.end() || 2 * most->second < trend.bytes) return;
  trend.container = most->first;
  trend.holder = {};
  for (const HolderTotal& share : trend.heldBy) {
    if (!isWithin(recording, share.holder, trend.container)) continue;
    const HolderId soFar = trend.holder.holder;
    trend.holder = {soFar == kNoHolder ? share.holder : commonHolder(recording, soFar, share.holder),
                    trend.holder.bytes + share.bytes};
  }
}

void absorb(Trend& leader, const Trend& other) {
  leader.otherSites.push_back(other.site);
  leader.bytesPerStep += other.bytesPerStep;
  leader.bytes += other.bytes;
  leader.interval = std::min(leader.interval, other.interval);
  std::ranges::transform(leader.held, other.held, leader.held.begin(), std::plus());
  leader.blocks.append_range(other.blocks);
  leader.heldBy.append_range(other.heldBy);
}

void mergeByHolder(const Recording& recording, std::vector<Trend>& trends) {
  // The line that calls the model says more of a graph than the lines of its input and its loss.
  std::ranges::stable_sort(trends, std::greater(),
                           [](const Trend& trend) { return std::pair(trend.keepsGraph, trend.bytes); });
  std::vector<Trend> merged;
  HashMap<HolderId, std::size_t> leaders;
  for (Trend& trend : trends) {
    const std::size_t leader = trend.hasNamedHolder(recording)
                                   ? leaders.try_emplace(trend.container, merged.size()).first->second
                                   : merged.size();
    leader < merged.size() ? absorb(merged[leader], trend) : merged.push_back(std::move(trend));
  }
  for (Trend& trend : merged) {
    if (trend.otherSites.empty()) continue;
    std::ranges::sort(trend.blocks);
    settleHolder(recording, trend);
  }
  trends = std::move(merged);
}

}  // namespace

void addHolders(const DeviceIndex& index, const Steps& steps, Growth& growth) {
  if (index.device.searches.empty()) return;
  const HolderPoll ofOldBlocks(index, steps, 2);
  const HolderPoll ofAllBlocks(index, steps, 0);
  for (std::vector<Trend>* trends : {&growth.leaks, &growth.growing, &growth.cycles}) {
    for (Trend& trend : *trends) {
      // A growing block is replaced all the time, so it has no old ones.
      const bool byYoungBlocks = trends == &growth.growing || !ofOldBlocks.describe(trend);
      if (byYoungBlocks) ofAllBlocks.describe(trend);
      // A loop's variable holds each block for a while, but only a container can go on to hold them all.
      if (byYoungBlocks && trends == &growth.leaks) {
        std::erase_if(trend.heldBy, [&](const HolderTotal& share) {
          return !pathOf(*index.recording, share.holder).contains("[*]");
        });
      }
      settleHolder(*index.recording, trend);
    }
    mergeByHolder(*index.recording, *trends);
  }
}

bool haveOneHolder(const Recording& recording, const Trend& one, const Trend& other) {
  return one.hasNamedHolder(recording) && one.container == other.container;
}

std::vector<HolderTotal> growthByHolder(std::span<const Trend* const> trends) {
  std::vector<HolderTotal> gains;
  for (const Trend* trend : trends) {
    for (const HolderTotal& share : trend->heldBy)
      gains.push_back({share.holder, shareOf(trend->bytesPerStep, share.bytes, trend->bytes)});
  }
  return gains;
}

}  // namespace tidemark
