#include "core/analysis/leaks/long_run.h"

#include "core/analysis/leaks/leftovers.h"

namespace tidemark {
namespace {

Bytes perStep(Bytes perStretch, const Steps& outline) {
  return std::max<Bytes>((perStretch + (outline.stride / 2)) / outline.stride, 1);
}

/// A list that is cleared after each epoch grows all through the newest steps, but has been as long before.
bool isUnprecedented(const Trend& trend, const Leftovers& outline, Moment newestStart) {
  const auto blocks = outline.bySite.find(trend.site);
  if (blocks == outline.bySite.end()) return true;
  const std::vector<Bytes> held = outline.holdingsOf(blocks->second).bytes;
  return std::ranges::all_of(held | std::views::take(outline.stepFrom(newestStart)),
                             [&](Bytes earlier) { return 2 * earlier < trend.bytes; });
}

}  // namespace

Growth joinScales(const DeviceIndex& index, const Steps& steps, Growth inOutline, Growth inNewest) {
  const Steps& outline = *steps.outline;
  Growth growth = std::move(inOutline);
  growth.cycles = std::move(inNewest.cycles);
  growth.slowestVisible = perStep(growth.slowestVisible, outline);
  HashSet<SiteId> named;
  for (std::vector<Trend>* trends : {&growth.leaks, &growth.growing}) {
    for (Trend& trend : *trends) {
      trend.bytesPerStep = perStep(trend.bytesPerStep, outline);
      if (trend.interval > 1) trend.interval *= outline.stride;
      named.insert(trend.site);
      named.insert(trend.otherSites.begin(), trend.otherSites.end());
    }
  }
  const Leftovers earlier(index, outline);
  for (const auto kind : {&Growth::leaks, &Growth::growing}) {
    std::vector<Trend>& trends = growth.*kind;
    for (Trend& trend : inNewest.*kind) {
      const auto same = std::ranges::find(trends, trend.site, &Trend::site);
      // Single steps tell the rate exactly, where stretches are only about equal.
      if (same != trends.end() &&
          10 * std::abs(same->bytesPerStep - trend.bytesPerStep) < trend.bytesPerStep) {
        same->bytesPerStep = trend.bytesPerStep;
        same->interval = trend.interval;
      } else if (!named.contains(trend.site) &&
                 isUnprecedented(trend, earlier, steps.newest->list.front().first)) {
        trends.push_back(std::move(trend));
      }
    }
    std::ranges::stable_sort(trends, std::greater(), &Trend::bytesPerStep);
  }
  return growth;
}

}  // namespace tidemark
