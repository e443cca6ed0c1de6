#include "core/report/summary.h"

#include <future>

namespace tidemark {
namespace {

std::vector<const Trend*> shownAmong(const std::vector<Trend>& trends, const View& view) {
  std::vector<const Trend*> shown;
  for (const Trend& trend : trends) {
    if (std::ranges::any_of(trend.blocks, [&](BlockId id) { return view.shows(id); }))
      shown.push_back(&trend);
  }
  return shown;
}

}  // namespace

Summary refilter(Summary summary, std::shared_ptr<const View> view) {
  const Source& source = view->source;
  const std::vector<BlockId> atPeak = view->liveAt(summary.peak.moment);
  summary.topSites = totalsBySite(source, atPeak);
  summary.atPeak = breakDown(source, atPeak);
  summary.hiddenAtPeak = view->hiddenAt(summary.peak.moment);
  summary.leaks = shownAmong(source.growth().leaks, *view);
  summary.growing = shownAmong(source.growth().growing, *view);
  summary.cycles = shownAmong(source.growth().cycles, *view);
  summary.view = std::move(view);
  return summary;
}

Summary summarize(std::shared_ptr<const View> view) {
  const Source& source = view->source;
  Summary summary{.peak = source.levels.peak(), .final = source.levels.at(source.device.lastMoment())};
  // The longest analysis; the categories need it only at their end.
  [[maybe_unused]] const std::future growth =
      std::async(std::launch::async | std::launch::deferred, [&] { source.growth(); });
  summary.stepPeaks = source.stepPeaks();
  summary = refilter(std::move(summary), std::move(view));
  summary.stepsUntilFull = stepsUntilFull(source);
  for (const Oom& oom : source.device.ooms) {
    if (summary.ooms.size() < kMostVerdicts) summary.ooms.push_back(explainOom(source, oom));
  }
  if (const auto step = findUnusualStep(source)) {
    summary.unusualStep = compareWithOrdinaryStep(source, *step, summary.stepPeaks[*step].moment);
  }
  summary.recommended = source.advice().recommended();
  return summary;
}

std::vector<CounterRow> counterRows(const Source& source) {
  const Coverage& has = source.device.has;
  const Level peak = source.levels.peak().level;
  const Level final = source.levels.at(source.device.lastMoment());
  const auto row = [&](std::string_view name, std::string_view meaning, Bytes Level::* counter, bool known) {
    CounterRow result{name, source.device.kind == DeviceKind::Cpu ? "" : meaning};
    if (!has.allocations) {
      const Statistics& statistics = source.recording->statistics;
      result.peak = statistics.highest(source.device.index, std::string(name) + "_bytes.all.peak");
      result.final = statistics.last(source.device.index, std::string(name) + "_bytes.all.current");
      return result;
    }
    if (known && has.history) result.peak = peak.*counter;
    if (known) result.final = final.*counter;
    return result;
  };
  return {row("requested", "what tensors asked for", &Level::requested, has.requested),
          row("allocated", "as in max_memory_allocated()", &Level::allocated, has.allocated),
          row("active", "with blocks that wait for a stream", &Level::active, has.active),
          row("reserved", "as in max_memory_reserved()", &Level::reserved, has.reserved)};
}

}  // namespace tidemark
