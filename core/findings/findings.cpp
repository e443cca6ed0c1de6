#include "core/findings/findings.h"

#include <ranges>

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

void addTrends(const Summary& summary, std::vector<Finding>& findings) {
  const Moment end = summary.source().device.lastMoment();
  const auto add = [&](auto what, const Trend* trend) {
    findings.push_back({what, Topic::Leak, trend ? Severity::Warning : Severity::Info, end, kNoBlock, trend});
  };
  for (const Trend* leak : summary.leaks | std::views::take(kMostOfAKind))
    add(Finding::Leak{leak == summary.leaks.front() ? summary.stepsUntilFull : std::nullopt}, leak);
  if (const std::int64_t more = std::ssize(summary.leaks) - kMostOfAKind; more > 0)
    add(Finding::MoreLeaks{more}, nullptr);
  for (const Trend* trend : summary.growing | std::views::take(kMostOfAKind))
    add(Finding::GrowingBlock(), trend);
  for (const Trend* trend : summary.cycles | std::views::take(kMostOfAKind)) add(Finding::Cycle(), trend);
}

void addPeak(const Summary& summary, std::vector<Finding>& findings) {
  const std::vector<OomVerdict>& ooms = summary.ooms;
  const bool repeatsOom = !ooms.empty() && summary.view->filter.empty() &&
                          ooms[0].cause == OomVerdict::Cause::Capacity &&
                          ooms[0].breakdown.bytes == summary.atPeak.bytes;
  findings.push_back({.what = Finding::PeakContents{repeatsOom}, .moment = summary.peak.moment});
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
  LeakSearch search{TooFewSteps, std::ssize(source.steps().list), std::ssize(growth.leaks),
                    std::ssize(growth.leaks) - std::ssize(summary.leaks)};
  if (!growth.leaks.empty()) {
    search.outcome = Found;
  } else if (growth.conclusive) {
    search.outcome = source.recording->lacks(Loss::Device) ? DeviceNotRecorded : None;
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
  if (summary.leaks.empty())
    findings.push_back({leakSearchOf(summary), Topic::Leak, Severity::Info, source.device.lastMoment()});
  return findings;
}

}  // namespace tidemark
