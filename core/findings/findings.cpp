#include "core/findings/findings.h"

#include <ranges>

#include "core/analysis/leaks/trend_holders.h"

namespace tidemark {
namespace {

using Topic = Finding::Topic;
constexpr std::int64_t kMostOfAKind = 3;

Finding unusualStep(const Source& source, const StepDifference& difference, bool failed) {
  return {Finding::UnusualStep{difference, failed}, Topic::Difference, Severity::Warning,
          source.device.blocks[difference.block].born, difference.block};
}

void addOoms(const Summary& summary, std::vector<Finding>& findings) {
  const Source& source = summary.source();
  std::optional<std::size_t> explainedStep;
  for (std::size_t i = 0; i < summary.ooms.size() && i < kMostOfAKind; ++i) {
    const OomVerdict& verdict = summary.ooms[i];
    findings.push_back({.what = Finding::OutOfMemory{i},
                        .topic = Topic::Oom,
                        .severity = Severity::Danger,
                        .moment = verdict.oom.moment,
                        .trial = verdict.betterSetting});
    if (!verdict.difference || verdict.step == explainedStep) continue;
    findings.push_back(unusualStep(source, *verdict.difference, true));
    explainedStep = verdict.step;
  }
  if (const std::int64_t more = std::ssize(source.device.ooms) - kMostOfAKind; more > 0)
    findings.push_back(
        {Finding::MoreOoms{more}, Topic::Oom, Severity::Danger, source.device.ooms.back().moment});
}

/// All that grows in the process, by how much it holds.
void addTrends(const Summary& summary, std::vector<Finding>& findings) {
  const Moment end = summary.source().device.lastMoment();
  std::vector<std::pair<Bytes, Finding>> found;
  const auto add = [&](auto what, Bytes bytes, const Trend* trend = nullptr) {
    found.emplace_back(bytes, Finding{what, Topic::Leak, Severity::Warning, end, kNoBlock, trend});
  };
  for (const Trend* leak : summary.leaks | std::views::take(kMostOfAKind))
    add(Finding::Leak{leak == summary.leaks.front() ? summary.stepsUntilFull : std::nullopt}, leak->bytes,
        leak);
  for (const Trend* trend : summary.growing | std::views::take(kMostOfAKind))
    add(Finding::GrowingBlock(), trend->bytes, trend);
  for (const Trend* trend : summary.cycles | std::views::take(kMostOfAKind))
    add(Finding::Cycle(), trend->bytes, trend);
  for (std::size_t device = 0; device < summary.process.devices.size(); ++device) {
    for (const Trend* trend : summary.process.devices[device].trends | std::views::take(kMostOfAKind)) {
      const auto same = std::ranges::find_if(found, [&](const auto& entry) {
        return entry.second.trend && haveOneHolder(*summary.source().recording, *entry.second.trend, *trend);
      });
      if (same == found.end()) {
        add(Finding::GrowthElsewhere{device, trend}, trend->bytes);
      } else {
        same->first += trend->bytes;
        same->second.withSameHolder.push_back({device, trend});
      }
    }
  }
  for (const Pool& pool : summary.process.pools) {
    if (pool.bytesPerStep > 0) add(pool, pool.gain);
  }
  std::ranges::stable_sort(found, std::greater(), [](const auto& entry) { return entry.first; });
  for (auto& [bytes, finding] : found) findings.push_back(std::move(finding));
  if (const std::int64_t more = std::ssize(summary.leaks) - kMostOfAKind; more > 0)
    findings.push_back({Finding::MoreLeaks{more}, Topic::Leak, Severity::Info, end});
}

void addPeak(const Summary& summary, std::vector<Finding>& findings) {
  const std::vector<OomVerdict>& ooms = summary.ooms;
  const bool repeatsOom = !ooms.empty() && summary.view->filter.empty() &&
                          ooms[0].cause == OomVerdict::Cause::Capacity &&
                          ooms[0].breakdown.bytes == summary.atPeak.bytes;
  findings.push_back({.what = Finding::PeakContents{repeatsOom}, .moment = summary.peak.moment});
  if (const Advice* best = summary.bestAdvice;
      best && !std::ranges::contains(ooms, best, &OomVerdict::advice))
    findings.push_back({Finding::BestAdvice{best}, Topic::Advice, Severity::Info, summary.peak.moment});
  if (summary.recommended && ooms.empty()) {
    const Bytes saves = summary.peak.level.reserved - summary.recommended->prediction.peakReserved;
    findings.push_back(
        {.what = Finding::BetterSetting{saves}, .moment = summary.peak.moment, .trial = summary.recommended});
  }
  if (summary.unusualStep &&
      std::ranges::count(ooms, std::optional(summary.unusualStep->step), &OomVerdict::step) == 0)
    findings.push_back(unusualStep(summary.source(), *summary.unusualStep, false));
}

}  // namespace

LeakSearch leakSearchOf(const Summary& summary) {
  using enum LeakSearch::Outcome;
  const Source& source = summary.source();
  const Growth& growth = source.growth();
  LeakSearch search{
      TooFewSteps,
      source.steps().wholeRun().stride > 1 ? source.steps().count() : source.steps().wholeRun().count(),
      std::ssize(trendsThatMatter(*summary.view)), std::ssize(growth.leaks) - std::ssize(summary.leaks)};
  search.leaks += search.hiddenByFilter;
  const auto judged = [&](const Source& each, bool grows) {
    if (each.growth().conclusive || grows) {
      search.devices.push_back(
          {each.device.name(), each.device.kind == DeviceKind::Heap, each.growth().slowestVisible, grows});
    }
  };
  judged(source, search.leaks > 0);
  for (const ProcessGrowth::OtherDevice& other : summary.process.devices)
    judged(other.view->source, !other.trends.empty());
  search.hasHistory = source.device.has.history;
  search.pools = summary.process.pools;
  search.workersTooBrief = summary.process.workersTooBrief;

  if (search.leaks > 0) {
    search.outcome = Found;
  } else if (summary.process.grows()) {
    search.outcome = FoundElsewhere;
  } else if (!growth.conclusive) {
    search.outcome = TooFewSteps;
  } else if (source.recording->lacks(Loss::Device)) {
    search.outcome = DeviceNotRecorded;
  } else if (!growth.growing.empty() || !growth.cycles.empty()) {
    search.outcome = OnlySmallGrowth;
  } else {
    search.outcome = source.leads() ? None : NoneOnThisDevice;
  }
  return search;
}

std::vector<Finding> findingsOf(const Summary& summary) {
  const Source& source = summary.source();
  if (!source.device.has.allocations) return {{Finding::CountersOnly()}};
  std::vector<Finding> findings;
  addOoms(summary, findings);
  addTrends(summary, findings);
  addPeak(summary, findings);
  if (trendsThatMatter(*summary.view).empty() && !summary.process.grows())
    findings.push_back({leakSearchOf(summary), Topic::Leak, Severity::Info, source.device.lastMoment()});
  return findings;
}

}  // namespace tidemark
