#include "core/findings/gate.h"

#include <ranges>

#include "core/base/errors.h"
#include "core/findings/comparison.h"

namespace tidemark {
namespace {

using Outcome = Verdict::Outcome;
using Doubt = Verdict::Doubt;
constexpr std::size_t kMostCulprits = 10;

void blame(Verdict& verdict, const Source& source, SiteId site, Bytes bytes, HolderId holder = kNoHolder) {
  if (bytes > 0 && verdict.blame.size() < kMostCulprits)
    verdict.blame.push_back({source.sites.location(site), std::string(source.stacks.function(site)), bytes,
                             pathOf(*source.recording, holder)});
}

bool startsMidRun(const Source& source) {
  return source.recording->lacks(Loss::Start) || source.device.blocksBornBefore(1) > 0 ||
         (source.device.has.segments && source.levels.at(0).reserved > 0);
}

Peak shownPeak(const Excerpt& excerpt) {
  return excerpt.whole() ? excerpt.view->levels().peak() : excerpt.view->levels().peak(excerpt.range);
}

/// Without history, what it holds. A log or statistics may state a peak, though of no part of the memory.
std::optional<Bytes> highestSeen(const Excerpt& excerpt, const Counter& counter) {
  const Coverage& has = excerpt.source().device.has;
  if (has.allocations) return counter.in(shownPeak(excerpt).level, has);
  if (!excerpt.view->filter.empty()) return std::nullopt;
  const std::vector<CounterRow> rows = counterRows(excerpt.source());
  return std::ranges::find(rows, counter.name, &CounterRow::name)->peak;
}

/// Why no rule can pass.
Doubt whyUnsound(const Excerpt& excerpt) {
  const Source& source = excerpt.source();
  if (source.device.has.allocations && !source.device.has.history) return Doubt::NoHistory;
  if (source.recording->lacks(Loss::Events)) return Doubt::EventsMissing;
  if (!excerpt.view->filter.empty() && shownPeak(excerpt).level.active == 0)
    return Doubt::FilterMatchesNothing;
  return Doubt::None;
}

/// Why the run's peak may be above the recording's.
Doubt whyLowerBound(const Excerpt& excerpt, const Counter& counter) {
  const Device& device = excerpt.source().device;
  if (const Doubt doubt = whyUnsound(excerpt); doubt != Doubt::None) return doubt;
  if (!highestSeen(excerpt, counter)) return Doubt::CounterNotRecorded;
  if (!device.has.everyBlock) return Doubt::BlocksMissing;
  if (std::ranges::any_of(device.ooms, [&](const Oom& oom) { return excerpt.range.contains(oom.moment); }))
    return Doubt::RanOutOfMemory;
  return Doubt::None;
}

void judgePeak(Verdict& verdict, const Excerpt& excerpt, const Counter& counter, bool wholeRun) {
  const Coverage& has = excerpt.source().device.has;
  verdict.highestSeen = highestSeen(excerpt, counter);
  if (has.history || !has.allocations) verdict.peak = verdict.highestSeen;
  verdict.doubt = whyLowerBound(excerpt, counter);
  // What was reserved at the start is no bound on an earlier peak: the cache may have been emptied since.
  if (verdict.doubt == Doubt::None && wholeRun && startsMidRun(excerpt.source()))
    verdict.doubt = Doubt::StartsMidRun;
  if (verdict.highestSeen > verdict.limit) {
    verdict.outcome = Outcome::Failed;
  } else if (verdict.doubt == Doubt::None) {
    verdict.outcome = Outcome::Passed;
  }
}

Verdict checkMaxPeak(const Gate& gate, const Excerpt& excerpt) {
  Verdict verdict{.rule = Verdict::Rule::MaxPeak, .limit = gate.maxPeak};
  judgePeak(verdict, excerpt, gate.counter, gate.range.empty());
  if (verdict.outcome != Outcome::Failed) return verdict;
  for (const SiteTotal& total :
       totalsBySite(excerpt.source(), excerpt.view->liveAt(shownPeak(excerpt).moment)))
    blame(verdict, excerpt.source(), total.site, total.bytes);
  return verdict;
}

Verdict checkBaseline(const Gate& gate, const Excerpt& excerpt) {
  Verdict verdict{.rule = Verdict::Rule::Baseline};
  const auto view = counterpartOf(*excerpt.view, gate.baseline);
  const Excerpt baseline = view ? excerptOf(view, gate.range) : Excerpt();
  verdict.doubt = view ? whyLowerBound(baseline, gate.counter) : Doubt::NoSuchDevice;
  if (verdict.doubt != Doubt::None) return verdict;
  const Bytes former = verdict.baselinePeak = *highestSeen(baseline, gate.counter);
  verdict.limit = former + static_cast<Bytes>(std::min(static_cast<double>(former) * gate.tolerance, 0x1p61));
  judgePeak(verdict, excerpt, gate.counter, gate.range.empty() && !startsMidRun(baseline.source()));
  const bool haveSites = excerpt.source().device.has.allocations && baseline.source().device.has.allocations;
  if (verdict.outcome != Outcome::Failed || !haveSites) return verdict;
  const auto atPeak = [](const Excerpt& whole) {
    const Moment moment = shownPeak(whole).moment;
    return Excerpt{whole.view, {moment, moment}};
  };
  for (const Change& change : compare(atPeak(baseline), atPeak(excerpt)).sites) {
    if (change.site.after) blame(verdict, excerpt.source(), *change.site.after, growthOf(change.atPeak));
  }
  return verdict;
}

Verdict checkLeaks(const Excerpt& excerpt, bool wholeProcess) {
  Summary summary = summarize(excerpt.view);
  if (!wholeProcess) summary.process = {};
  const Source& source = excerpt.source();
  Verdict verdict{.rule = Verdict::Rule::NoLeaks, .leakSearch = leakSearchOf(summary)};
  const std::vector<const Trend*> trends = trendsThatMatter(*excerpt.view);
  for (const Trend* trend : trends)
    blame(verdict, source, trend->site, trend->bytesPerStep, trend->holder.holder);
  for (const ProcessGrowth::OtherDevice& other : summary.process.devices) {
    for (const Trend* trend : other.trends)
      blame(verdict, other.view->source, trend->site, trend->bytesPerStep, trend->holder.holder);
  }
  if (!trends.empty() || summary.process.grows()) {
    verdict.outcome = Outcome::Failed;
    return verdict;
  }
  verdict.doubt = whyUnsound(excerptOf(excerpt.view));
  if (verdict.doubt == Doubt::None && source.growth().conclusive) verdict.outcome = Outcome::Passed;
  return verdict;
}

}  // namespace

std::vector<Verdict> applyGate(const Gate& gate, const std::shared_ptr<const Recording>& recording,
                               const Query& query) {
  std::vector<std::shared_ptr<const View>> views = chosenViews(recording, query);
  if (views.empty()) throw InputError("The recording lists no allocations, so it cannot be checked.");
  const auto isHost = [](const auto& view) { return view->source.device.kind != DeviceKind::Accelerator; };
  if (!std::ranges::all_of(views, isHost)) std::erase_if(views, isHost);
  // Naming a device says that the others do not matter.
  const bool lacksDevice = recording->lacks(Loss::Device) && query.device.empty();
  std::vector<Verdict> verdicts;
  for (const auto& view : views) {
    const Excerpt excerpt = excerptOf(view, gate.range);
    const auto add = [&](Verdict verdict) {
      verdict.device = view->source.device.name();
      if (lacksDevice && verdict.outcome == Outcome::Passed) {
        verdict.outcome = Outcome::Unknown;
        verdict.doubt = Doubt::OtherDeviceNotRecorded;
      }
      verdicts.push_back(std::move(verdict));
    };
    if (gate.maxPeak) add(checkMaxPeak(gate, excerpt));
    if (gate.baseline) add(checkBaseline(gate, excerpt));
    if (gate.noLeaks) add(checkLeaks(excerpt, query.device.empty()));
  }
  return verdicts;
}

Outcome worstOf(std::span<const Verdict> verdicts) {
  return std::ranges::max_element(verdicts, {}, &Verdict::outcome)->outcome;
}

}  // namespace tidemark
