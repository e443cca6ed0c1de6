#include "core/findings/summary.h"

#include "core/base/cancellation.h"
#include "core/index/counters.h"

namespace tidemark {

Summary refilter(Summary summary, std::shared_ptr<const View> view) {
  const Source& source = view->source;
  const std::vector<BlockId> atPeak = view->liveAt(summary.peak.moment);
  summary.topSites = totalsBySite(source, atPeak);
  summary.beneathTopSite.clear();
  if (!summary.topSites.empty() &&
      2 * summary.topSites[0].bytes > view->levels().at(summary.peak.moment).requested)
    summary.beneathTopSite = totalsBeneath(source, summary.topSites[0].site, atPeak);
  summary.topHolders = mainHolders(buildHolderTree(source, atPeak, summary.peak.moment));
  summary.atPeak = breakDown(source.device, source.categories(), atPeak);
  summary.hiddenAtPeak = view->hiddenAt(summary.peak.moment);
  summary.leaks = shownAmong(source.growth().leaks, *view);
  summary.growing = shownAmong(source.growth().growing, *view);
  summary.cycles = shownAmong(source.growth().cycles, *view);
  summary.process = findProcessGrowth(*view, summary.process);
  summary.view = std::move(view);
  return summary;
}

Summary summarize(std::shared_ptr<const View> view) {
  const Source& source = view->source;
  Summary summary{.peak = source.levels.peak(), .final = source.levels.at(source.device.lastMoment())};
  // The longest analysis; the categories need it only at their end.
  [[maybe_unused]] const std::future growth = runBeside([&] { source.growth(); });
  summary = refilter(std::move(summary), std::move(view));
  summary.stepsUntilFull = stepsUntilFull(source);
  for (const Oom& oom : source.device.ooms) {
    if (summary.ooms.size() < kMostVerdicts) summary.ooms.push_back(explainOom(source, oom));
  }
  if (const auto step = findUnusualStep(source.steps())) {
    summary.unusualStep =
        compareWithOrdinaryStep(source, source.steps(), *step, source.steps().peaks[*step].moment);
  }
  if (!source.advice().empty()) summary.bestAdvice = &source.advice().front();
  summary.recommended = source.betterSettings().recommended();
  return summary;
}

std::vector<CounterRow> counterRows(const Source& source, std::optional<Range> range) {
  const Device& device = source.device;
  const Statistics& statistics = source.recording->statistics;
  const Level peak = (range ? source.levels.peak(*range) : source.levels.peak()).level;
  const Level final = source.levels.at(range ? range->last : device.lastMoment());
  std::vector<CounterRow> rows;
  for (const Counter& counter : kCounters) {
    const std::string stated = std::string(counter.name) + "_bytes.all.";
    const bool counted = device.has.allocations;
    rows.push_back(
        {counter.name, device.kind >= DeviceKind::Cpu ? "" : counter.meaning,
         counted ? counter.peakIn(peak, device.has) : statistics.highest(device.index, stated + "peak"),
         counted ? counter.in(final, device.has) : statistics.last(device.index, stated + "current")});
  }
  return rows;
}

}  // namespace tidemark
