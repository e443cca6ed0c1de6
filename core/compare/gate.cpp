#include "core/compare/gate.h"

#include <fmt/format.h>

#include <ranges>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/compare/comparison.h"
#include "core/report/findings.h"
#include "core/report/json.h"
#include "core/report/summary_text.h"

namespace tidemark {
namespace {

using Outcome = Verdict::Outcome;
constexpr std::size_t kMostCulprits = 10;

void blame(Verdict& verdict, const Source& source, SiteId site, Bytes bytes) {
  if (bytes > 0 && verdict.blame.size() < kMostCulprits)
    verdict.blame.push_back({source.sites.location(site), std::string(source.stacks.function(site)), bytes});
}

bool startsMidRun(const Source& source) {
  return source.recording->lacks.start || source.device.blocksBornBefore(1) > 0 ||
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

/// Why no rule can pass; empty if there is no such reason.
std::string whyUnsound(const Excerpt& excerpt) {
  const Source& source = excerpt.source();
  if (source.device.has.allocations && !source.device.has.history) return "it has no history";
  if (source.recording->lacks.events) return "events are missing from it";
  if (!excerpt.view->filter.empty() && shownPeak(excerpt).level.active == 0)
    return "the filter matches no memory in it";
  return {};
}

/// Why the run's peak may be above the recording's; empty if it is not.
std::string whyLowerBound(const Excerpt& excerpt, const Counter& counter) {
  const Device& device = excerpt.source().device;
  if (std::string reason = whyUnsound(excerpt); !reason.empty()) return reason;
  if (!highestSeen(excerpt, counter))
    return fmt::format("it does not record {} memory; see --counter", counter.name);
  if (!device.has.everyBlock) return "it does not list every block";
  if (std::ranges::any_of(device.ooms, [&](const Oom& oom) { return excerpt.range.contains(oom.moment); }))
    return "it ran out of memory, so the run needed more than it got";
  return {};
}

void judgePeak(Verdict& verdict, const Excerpt& excerpt, const Counter& counter, const std::string& limitName,
               bool wholeRun) {
  const Bytes limit = *verdict.limit;
  const Coverage& has = excerpt.source().device.has;
  const std::optional<Bytes> seen = highestSeen(excerpt, counter);
  if (has.history || !has.allocations) verdict.peak = seen;
  std::string doubt = whyLowerBound(excerpt, counter);
  // What was reserved at the start is no bound on an earlier peak: the cache may have been emptied since.
  if (doubt.empty() && wholeRun && startsMidRun(excerpt.source())) {
    doubt =
        "its trace starts mid-run, and the peak may have come before that; --range all judges the traced "
        "part";
  }
  if (seen > limit) {
    verdict.outcome = Outcome::Failed;
    verdict.message = fmt::format("Peak {} memory is {}{}, which is {} over {}.", counter.name,
                                  doubt.empty() ? "" : "at least ", formatBytes(*seen),
                                  formatBytes(*seen - limit), limitName);
  } else if (doubt.empty()) {
    verdict.outcome = Outcome::Passed;
    verdict.message =
        fmt::format("Peak {} memory is {}, within {}.", counter.name, formatBytes(*seen), limitName);
  } else {
    verdict.message =
        fmt::format("The recording cannot show that the peak is within {}: {}.", limitName, doubt);
  }
}

Verdict checkMaxPeak(const Gate& gate, const Excerpt& excerpt) {
  Verdict verdict{.rule = "max-peak", .limit = gate.maxPeak};
  judgePeak(verdict, excerpt, gate.counter, "the limit of " + formatBytes(*gate.maxPeak), gate.range.empty());
  if (verdict.outcome != Outcome::Failed) return verdict;
  for (const SiteTotal& total :
       totalsBySite(excerpt.source(), excerpt.view->liveAt(shownPeak(excerpt).moment)))
    blame(verdict, excerpt.source(), total.site, total.bytes);
  return verdict;
}

Verdict checkBaseline(const Gate& gate, const Excerpt& excerpt) {
  Verdict verdict{.rule = "baseline"};
  const auto view = counterpartOf(*excerpt.view, gate.baseline);
  const Excerpt baseline = view ? excerptOf(view, gate.range) : Excerpt();
  if (const std::string doubt = view ? whyLowerBound(baseline, gate.counter) : "it has no such device";
      !doubt.empty()) {
    verdict.message = fmt::format("The baseline's peak is unknown: {}.", doubt);
    return verdict;
  }
  const Bytes former = *highestSeen(baseline, gate.counter);
  verdict.limit = former + static_cast<Bytes>(std::min(static_cast<double>(former) * gate.tolerance, 0x1p61));
  judgePeak(verdict, excerpt, gate.counter,
            fmt::format("the baseline's {} plus {:g}%", formatBytes(former), 100 * gate.tolerance),
            gate.range.empty() && !startsMidRun(baseline.source()));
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

Verdict checkLeaks(const Excerpt& excerpt) {
  const Summary summary = summarize(excerpt.view);
  const Finding search = describeLeakSearch(summary);
  Verdict verdict{.rule = "no-leaks", .message = search.headline};
  if (!search.detail.empty()) verdict.message += " " + search.detail;
  for (const Trend* leak : summary.leaks) blame(verdict, excerpt.source(), leak->site, leak->bytesPerStep);
  if (!summary.leaks.empty()) {
    verdict.outcome = Outcome::Failed;
  } else if (const std::string doubt = whyUnsound(excerptOf(excerpt.view)); !doubt.empty()) {
    verdict.message = fmt::format("The recording cannot rule out leaks: {}.", doubt);
  } else if (excerpt.source().growth().conclusive) {
    verdict.outcome = Outcome::Passed;
    for (const Trend* trend : summary.growing | std::views::take(1)) {
      verdict.message +=
          fmt::format(" A block from {} does grow, by {} a step.", excerpt.source().sites.label(trend->site),
                      formatBytes(trend->bytesPerStep));
    }
  }
  return verdict;
}

std::string_view keyOf(Outcome outcome) {
  constexpr std::array<std::string_view, 3> kKeys{"passed", "unknown", "failed"};
  return kKeys.at(static_cast<std::size_t>(outcome));
}

std::string_view meaningOfBlame(std::string_view rule) {
  if (rule == "no-leaks") return "a step";
  return rule == "baseline" ? "more" : "held";
}

}  // namespace

std::vector<Verdict> applyGate(const Gate& gate, const std::shared_ptr<const Recording>& recording,
                               const Query& query) {
  std::vector<std::shared_ptr<const View>> views = chosenViews(recording, query);
  if (views.empty()) throw InputError("The recording lists no allocations, so it cannot be checked.");
  const auto isHost = [](const auto& view) { return view->source.device.kind != DeviceKind::Accelerator; };
  if (!std::ranges::all_of(views, isHost)) std::erase_if(views, isHost);
  // Naming a device says that the others do not matter.
  const bool lacksDevice = recording->lacks.device && query.device.empty();
  std::vector<Verdict> verdicts;
  for (const auto& view : views) {
    const Excerpt excerpt = excerptOf(view, gate.range);
    const auto add = [&](Verdict verdict) {
      verdict.device = view->source.device.name();
      if (lacksDevice && verdict.outcome == Outcome::Passed) {
        verdict.outcome = Outcome::Unknown;
        verdict.message =
            "The program used a device that is not recorded. --device judges one that is, and no other.";
      }
      verdicts.push_back(std::move(verdict));
    };
    if (gate.maxPeak) add(checkMaxPeak(gate, excerpt));
    if (gate.baseline) add(checkBaseline(gate, excerpt));
    if (gate.noLeaks) add(checkLeaks(excerpt));
  }
  return verdicts;
}

Outcome worstOf(std::span<const Verdict> verdicts) {
  return std::ranges::max_element(verdicts, {}, &Verdict::outcome)->outcome;
}

std::string verdictsText(std::span<const Verdict> verdicts) {
  std::string text;
  for (const Verdict& verdict : verdicts) {
    text += paragraph(fmt::format("{:<9}", keyOf(verdict.outcome)),
                      fmt::format("--{}, {}: {}", verdict.rule, verdict.device, verdict.message));
    for (const Verdict::Culprit& culprit : verdict.blame) {
      const std::string function =
          culprit.function == culprit.site ? "" : fmt::format(" ({:.60})", culprit.function);
      text += fmt::format("{:>20} {}   {}\n", formatBytes(culprit.bytes), meaningOfBlame(verdict.rule),
                          printable(culprit.site + function));
    }
  }
  return text;
}

std::string verdictsJson(std::span<const Verdict> verdicts) {
  Json checks = Json::array();
  for (const Verdict& verdict : verdicts) {
    Json sites = Json::array();
    for (const Verdict::Culprit& culprit : verdict.blame)
      sites.push_back({{"site", culprit.site}, {"function", culprit.function}, {"bytes", culprit.bytes}});
    checks.push_back({{"rule", verdict.rule},
                      {"device", verdict.device},
                      {"outcome", keyOf(verdict.outcome)},
                      {"message", verdict.message},
                      {"peak", orNull(verdict.peak)},
                      {"limit", orNull(verdict.limit)},
                      {"sites", sites}});
  }
  return dumpJson({{"schema", 1}, {"outcome", keyOf(worstOf(verdicts))}, {"checks", checks}});
}

}  // namespace tidemark
