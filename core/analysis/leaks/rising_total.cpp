#include "core/analysis/leaks/rising_total.h"

#include "core/analysis/leaks/floor_rise.h"
#include "core/index/site_totals.h"

namespace tidemark {
namespace {

/// The least rise that counts. Tensors are exact, but the heap is sampled, and is full of small things that
/// grow harmlessly, such as a list of losses.
constexpr Bytes kLeastTensorGain = 256 * kKiB;
constexpr Bytes kLeastHeapGain = 4 * kMiB;
constexpr Bytes kLeastHeapRate = kKiB;

/// Without the last, which may be cut short, or end with a function that frees its locals.
std::span<const Range> wholeSteps(const Steps& steps) {
  return std::span(steps.list).first(steps.list.size() - 1);
}

struct Judge {
  const DeviceIndex& index;
  std::span<const Range> steps;
  const Leftovers& leftovers;
  Growth& growth;

  bool sampled() const { return index.device.kind == DeviceKind::Heap; }

  std::optional<FloorRise> riseOf(SiteId site, Bytes leastGain) const {
    const Holdings held = leftovers.holdingsOf(leftovers.bySite.at(site));
    return findFloorRise(std::span(held.bytes).first(steps.size()), leastGain);
  }

  void explain(const FloorRise& total) const {
    Bytes explained = 0;
    HashSet<SiteId> named;
    for (const std::vector<Trend>* trends : {&growth.leaks, &growth.growing}) {
      for (const Trend& trend : *trends) {
        explained += trend.bytesPerStep;
        named.insert(trend.site);
      }
    }
    for (const SiteTotal& gained : gainsSince(total.from)) {
      if (named.contains(gained.site)) continue;
      if (explained > 0 && 10 * gained.bytes < total.gain) break;
      std::optional<FloorRise> rise = riseOf(gained.site, 0);
      // A site may hold more now by chance. It is named on that alone only while most of the rise has no
      // name.
      if (!rise && 2 * explained > total.bytesPerStep) continue;
      const Bytes rate = std::max<Bytes>(gained.bytes / static_cast<Bytes>(steps.size() - 1 - total.from), 1);
      if (!rise) rise = {total.from, gained.bytes, rate, total.interval};
      add(gained.site, *rise);
      explained += rise->bytesPerStep;
    }
  }

  /// How much more each site holds at the end than at the end of step `from`, the most first.
  std::vector<SiteTotal> gainsSince(std::size_t from) const {
    HashMap<SiteId, SiteTotal> gains;
    for (const auto& [site, blocks] : leftovers.bySite) {
      Bytes gain = 0;
      for (const BlockId id : blocks) {
        const Block& block = index.device.blocks[id];
        gain += block.requested * (block.liveAt(steps.back().last) - block.liveAt(steps[from].last));
      }
      if (gain > 0) gains[site].bytes = gain;
    }
    return ranked(gains);
  }

  /// It is a leak if the site holds ever more blocks, and a growing block if only their size rises.
  void add(SiteId site, const FloorRise& rise) const {
    const std::vector<BlockId>& blocks = leftovers.bySite.at(site);
    const Holdings held = leftovers.holdingsOf(blocks);
    const std::size_t last = steps.size() - 1;
    const bool moreBlocks = sampled() || held.counts[last] > held.counts[rise.from] + 1;
    Trend trend{.site = site,
                .bytesPerStep = rise.bytesPerStep,
                .interval = sampled() ? 1 : rise.interval,
                .held = held.bytes,
                .bytes = std::max(held.bytes[last], held.bytes.back())};
    std::ranges::copy_if(blocks, std::back_inserter(trend.blocks), [&](BlockId id) {
      return !moreBlocks || leftovers.isKept(id) || index.device.blocks[id].liveAt(steps.back().last);
    });
    trend.stack = index.device.blocks[trend.blocks[trend.blocks.size() / 2]].stack;
    std::erase_if(growth.cycles, [&](const Trend& cycle) { return cycle.site == site; });
    (moreBlocks ? growth.leaks : growth.growing).push_back(std::move(trend));
  }
};

}  // namespace

void judgeTotal(const DeviceIndex& index, const Steps& steps, const Leftovers& leftovers, Growth& growth) {
  const Judge judge{index, wholeSteps(steps), leftovers, growth};
  std::vector<Bytes> totals;
  totals.reserve(judge.steps.size());
  for (const Range& step : judge.steps) totals.push_back(index.levels.at(step.last).requested);
  const Bytes leastGain = judge.sampled()
                              ? std::max(kLeastHeapGain, kLeastHeapRate * steps.stride * std::ssize(totals))
                              : kLeastTensorGain;
  growth.slowestVisible = slowestVisibleRise(totals, leastGain);
  if (const std::optional<FloorRise> rise = findFloorRise(totals, leastGain)) judge.explain(*rise);
}

void judgeSiteTotal(const DeviceIndex& index, const Steps& steps, const Leftovers& leftovers, SiteId site,
                    Growth& growth) {
  const Judge judge{index, wholeSteps(steps), leftovers, growth};
  if (const std::optional<FloorRise> rise = judge.riseOf(site, kLeastTensorGain)) judge.add(site, *rise);
}

}  // namespace tidemark
