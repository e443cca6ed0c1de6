#include "core/report/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/base/text.h"
#include "core/report/what_if_text.h"

namespace tidemark {
namespace {

using Topic = Finding::Topic;
constexpr std::size_t kMostOfAKind = 3;

std::string listSites(const Source& source, const std::vector<SiteTotal>& totals) {
  std::vector<std::string> parts;
  for (const SiteTotal& total : totals | std::views::take(kMostOfAKind)) {
    parts.push_back(fmt::format("{} {}", source.sites.label(total.site), formatBytes(total.bytes)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Empty when nothing could be told.
std::string listCategories(const Breakdown& breakdown) {
  const std::vector<Category> categories = breakdown.ranked();
  if (categories == std::vector{Category::Other}) return {};
  std::vector<std::string> parts;
  for (const Category category : categories | std::views::take(4)) {
    parts.push_back(fmt::format("{} {}", nameOf(category), formatBytes(breakdown[category])));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string whereIn(std::optional<std::size_t> step, std::optional<Phase> phase) {
  std::vector<std::string> parts;
  if (step) parts.push_back(fmt::format("step {}", *step));
  if (phase) parts.emplace_back(nameOf(*phase));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string inParentheses(const std::string& text) {
  return text.empty() ? "" : " (" + text + ")";
}

Finding describeDifference(const Source& source, const StepDifference& difference, std::string_view event) {
  const std::string site = source.sites.label(source.siteOf(difference.block));
  Finding finding{.topic = Topic::Difference,
                  .moment = source.device.blocks[difference.block].born,
                  .block = difference.block};
  if (difference.larger) {
    const double ratio =
        static_cast<double>(difference.now) / static_cast<double>(std::max<Bytes>(difference.before, 1));
    finding.headline = fmt::format("In step {}, which {}, {} asked for {:.{}f} times the usual size.",
                                   difference.step, event, site, ratio, ratio < 10 ? 1 : 0);
    finding.detail =
        fmt::format("It is the first line that differs from step {}: {} instead of {}.",
                    difference.ordinaryStep, formatBytes(difference.now), formatBytes(difference.before));
  } else {
    finding.headline = fmt::format("In step {}, which {}, {} allocated more blocks than usual.",
                                   difference.step, event, site);
    finding.detail = fmt::format("It is the first line that differs from step {}: {} instead of {}.",
                                 difference.ordinaryStep, countOf(difference.now, "block"),
                                 formatCount(difference.before));
  }
  return finding;
}

Finding describeLeak(const Summary& summary, const Trend& leak) {
  const Source& source = summary.source();
  const auto interval = static_cast<Bytes>(leak.interval);
  const bool older = source.device.blocks[leak.blocks.front()].born == 0;
  Finding finding{.topic = Topic::Leak, .moment = source.device.lastMoment(), .trend = &leak};
  finding.headline = fmt::format("{} keeps {} more every {}: {} {}.", source.sites.label(leak.site),
                                 formatBytes(leak.bytesPerStep * interval),
                                 interval == 1 ? "step" : countOf(interval, "step"), formatBytes(leak.bytes),
                                 older ? "by the end" : "after " + countOf(std::ssize(leak.held), "step"));
  finding.detail = fmt::format("{} still alive at the end.", countOf(std::ssize(leak.blocks), "block"));
  if (leak.keepsGraph) {
    finding.detail +=
        " They are the tensors of whole forward passes, so something keeps a result of this line with "
        "its autograd graph: use .detach(), .item() or torch.no_grad().";
  }
  if (&leak == summary.leaks.front() && summary.stepsUntilFull > 0) {
    finding.detail +=
        fmt::format(" At this rate memory runs out in about {}.", countOf(*summary.stepsUntilFull, "step"));
  }
  return finding;
}

void addTrends(const Summary& summary, std::vector<Finding>& findings) {
  const Source& source = summary.source();
  const Moment end = source.device.lastMoment();
  for (const Trend* leak : summary.leaks | std::views::take(kMostOfAKind))
    findings.push_back(describeLeak(summary, *leak));
  if (summary.leaks.size() > kMostOfAKind) {
    findings.push_back(
        {Topic::Leak,
         fmt::format("{} less.", countOf(std::ssize(summary.leaks) - kMostOfAKind, "more site") +
                                     (summary.leaks.size() == kMostOfAKind + 1 ? " leaks" : " leak")),
         "", end});
  }
  for (const Trend* trend : summary.growing | std::views::take(kMostOfAKind)) {
    findings.push_back({Topic::Leak,
                        fmt::format("{} replaces a block with one {} larger every step: {} by the end.",
                                    source.sites.label(trend->site), formatBytes(trend->bytesPerStep),
                                    formatBytes(trend->bytes)),
                        "That is what torch.cat onto a history does, and so do ever longer inputs.", end,
                        kNoBlock, trend});
  }
  for (const Trend* trend : summary.cycles | std::views::take(kMostOfAKind)) {
    findings.push_back({Topic::Leak,
                        fmt::format("{} piles up {} a step, to {}, until Python's collector frees it.",
                                    source.sites.label(trend->site), formatBytes(trend->bytesPerStep),
                                    formatBytes(trend->bytes)),
                        "A reference cycle probably holds these tensors.", end, kNoBlock, trend});
  }
}

Finding describePeak(const Summary& summary) {
  const Source& source = summary.source();
  const std::string bytes =
      (source.device.has.everyBlock ? "" : "at least ") + formatBytes(summary.peak.level.active);
  Finding finding{.topic = Topic::Peak, .moment = summary.peak.moment};
  finding.headline =
      source.device.has.history
          ? fmt::format("The peak is {}{}.", bytes, inParentheses(describeMoment(source, finding.moment)))
          : fmt::format("The snapshot holds {}.", bytes);
  // A verdict on the same blocks has just said what they are.
  if (!summary.ooms.empty() && summary.view->filter.empty() &&
      summary.ooms[0].cause == OomVerdict::Cause::Capacity &&
      summary.ooms[0].breakdown.bytes == summary.atPeak.bytes)
    return finding;
  std::vector<std::string> sentences;
  if (const std::string categories = listCategories(summary.atPeak); !categories.empty()) {
    sentences.push_back("By purpose: " + categories + ".");
  }
  if (source.device.has.stacks && !summary.topSites.empty()) {
    sentences.push_back("By line: " + listSites(source, summary.topSites) + ".");
  }
  if (summary.hiddenAtPeak.bytes > 0) sentences.push_back(describeHidden(summary.hiddenAtPeak) + ".");
  finding.detail = fmt::format("{}", fmt::join(sentences, " "));
  return finding;
}

Finding describeCounters(const Source& source) {
  std::vector<std::string> peaks;
  for (const CounterRow& row : counterRows(source)) {
    if (row.peak && isOneOf(row.name, {"allocated", "reserved"}))
      peaks.push_back(fmt::format("{} {}", formatBytes(*row.peak), row.name));
  }
  return {.headline = peaks.empty() ? "The file has no peak of the device's memory."
                                    : fmt::format("The peak is {}.", fmt::join(peaks, " and ")),
          .detail = "It has only counters; to see allocations and leaks, record a snapshot."};
}

Finding describeSaving(const Summary& summary) {
  const Source& source = summary.source();
  const Bytes saved = summary.peak.level.reserved - summary.recommended->prediction.peakReserved;
  return {.topic = Topic::Peak,
          .headline = fmt::format("An allocator setting would reserve {} less.", formatBytes(saved)),
          .detail = describeRecommendation(source, source.advice()),
          .moment = summary.peak.moment,
          .trial = summary.recommended};
}

std::string adviseOnCapacity(const Source& source, const OomVerdict& verdict) {
  const auto isMostly = [&](Bytes bytes) { return 2 * bytes >= verdict.level.requested; };
  std::string advice;
  if (!verdict.leaked.empty())
    advice += fmt::format(" Leaked by then: {}.", listSites(source, verdict.leaked));
  const bool reserves = source.device.has.reserved;
  if (verdict.oom.size > (reserves ? verdict.level.reserved : verdict.level.active)) {
    advice += fmt::format(" The request alone is more than all that was {}, so check its shape.",
                          reserves ? "reserved" : "live");
  } else if (isMostly(verdict.breakdown[Category::Activations])) {
    advice += " Smaller batches or activation checkpointing would shrink the activations.";
  } else if (isMostly(verdict.breakdown[Category::Parameters] + verdict.breakdown[Category::Gradients] +
                      verdict.breakdown[Category::OptimizerState])) {
    advice +=
        " Most is model state, which a smaller batch does not shrink; sharding or lower precision does.";
  }
  return advice;
}

}  // namespace

Finding describeOom(const Source& source, const OomVerdict& verdict) {
  const bool fragmented = verdict.cause == OomVerdict::Cause::Fragmentation;
  Finding finding{.topic = Topic::Oom, .moment = verdict.oom.moment};
  finding.headline = fmt::format(
      "Out of memory{}: {} asked for {}, and {}.", inParentheses(whereIn(verdict.step, verdict.phase)),
      source.sites.label(source.sites.of(verdict.oom.stack)), formatBytes(verdict.oom.size),
      fragmented ? "the free memory was fragmented" : "there was not enough left");
  std::string& detail = finding.detail;
  detail = fmt::format("{} was live", formatBytes(verdict.level.active));
  if (source.device.has.reserved) {
    detail += fmt::format(" and {} cached but unusable", formatBytes(verdict.unusable));
    if (source.device.has.segments)
      detail += "; the largest free block was " + formatBytes(verdict.largestFree);
  }
  detail += ".";
  if (verdict.oom.driverFree) {
    detail += fmt::format(" The driver had {} free{}.", formatBytes(*verdict.oom.driverFree),
                          verdict.processLimit ? ", so a limit on this process refused, not the card" : "");
  }
  if (verdict.outsideAllocator) {
    detail += fmt::format(" {} of the card was held outside the allocator.",
                          formatBytes(*verdict.outsideAllocator));
  }
  if (fragmented) {
    if (!verdict.pinnedBy.empty())
      detail +=
          fmt::format(" Free memory is pinned by live blocks from {}.", listSites(source, verdict.pinnedBy));
  } else {
    if (const std::string categories = listCategories(verdict.breakdown); !categories.empty()) {
      detail += fmt::format(" By purpose: {}.", categories);
    }
    if (!verdict.filledBy.empty())
      detail += fmt::format(" By line: {}.", listSites(source, verdict.filledBy));
    detail += adviseOnCapacity(source, verdict);
  }
  const WhatIf& advice = source.advice();
  if (advice.recommended() && verdict.oom.moment == source.device.ooms.front().moment) {
    finding.trial = advice.recommended();
    detail += " " + describeRecommendation(source, advice);
  }
  return finding;
}

Finding describeLeakSearch(const Summary& summary) {
  const Source& source = summary.source();
  const std::int64_t steps = std::ssize(source.steps().list);
  Finding finding{.topic = Topic::Leak, .moment = source.device.lastMoment()};
  if (!source.growth().leaks.empty()) {
    const std::int64_t hidden = std::ssize(source.growth().leaks) - std::ssize(summary.leaks);
    finding.headline =
        fmt::format("{} in {}.", countOf(std::ssize(source.growth().leaks), "leak"), countOf(steps, "step"));
    if (hidden > 0) finding.detail = fmt::format("The filter hides {}.", countOf(hidden, "leak"));
  } else if (source.growth().conclusive && source.recording->lacks.device) {
    finding.headline = "Cannot tell whether it leaks: a device that was in use is not recorded.";
    finding.detail = fmt::format("What is recorded does not grow in {}.", countOf(steps, "step"));
  } else if (source.growth().conclusive) {
    finding.headline = fmt::format("No leaks in {}.", countOf(steps, "step"));
  } else {
    finding.headline =
        steps == 0 ? "Cannot tell whether it leaks: no steps were found."
                   : fmt::format("Cannot tell whether it leaks from only {}.", countOf(steps, "step"));
    finding.detail = fmt::format("Record {} steps or more.", kStepsToRuleOutLeaks);
  }
  return finding;
}

std::string describeHidden(const Hidden& hidden, std::string_view when) {
  std::string text = fmt::format("The filter hides {}{}", formatBytes(hidden.bytes), when);
  if (hidden.withoutStack > 0)
    text += fmt::format(", of which {} has no stack", formatBytes(hidden.withoutStack));
  return text;
}

std::string describeMoment(const Source& source, Moment moment) {
  return whereIn(source.steps().indexAt(moment), source.steps().phaseAt(moment));
}

std::vector<Finding> findingsOf(const Summary& summary) {
  const Source& source = summary.source();
  if (!source.device.has.allocations) return {describeCounters(source)};
  std::vector<Finding> findings;
  std::optional<std::size_t> explainedStep;
  for (const OomVerdict& verdict : summary.ooms | std::views::take(kMostOfAKind)) {
    findings.push_back(describeOom(source, verdict));
    if (!verdict.difference || verdict.step == explainedStep) continue;
    findings.push_back(describeDifference(source, *verdict.difference, "failed"));
    explainedStep = verdict.step;
  }
  if (const std::int64_t more = std::ssize(source.device.ooms) - std::int64_t{kMostOfAKind}; more > 0) {
    findings.push_back({Topic::Oom, fmt::format("It ran out of memory {}.", countOf(more, "more time")), "",
                        source.device.ooms.back().moment});
  }
  addTrends(summary, findings);
  findings.push_back(describePeak(summary));
  if (summary.recommended && summary.ooms.empty()) findings.push_back(describeSaving(summary));
  const auto failedIn = [&](std::size_t step) {
    return std::ranges::any_of(summary.ooms, [&](const OomVerdict& verdict) { return verdict.step == step; });
  };
  if (summary.unusualStep && !failedIn(summary.unusualStep->step)) {
    findings.push_back(describeDifference(source, *summary.unusualStep, "peaks well above the others"));
  }
  if (summary.leaks.empty()) findings.push_back(describeLeakSearch(summary));
  return findings;
}

}  // namespace tidemark
