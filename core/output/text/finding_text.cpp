#include "core/output/text/finding_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/base/text.h"
#include "core/output/text/advice_text.h"
#include "core/output/text/trend_text.h"
#include "core/output/text/what_if_text.h"

namespace tidemark {
namespace {

std::string listSites(const Source& source, const std::vector<SiteTotal>& totals) {
  std::vector<std::string> parts;
  for (const SiteTotal& total : totals | std::views::take(3)) {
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

std::string adviseOnCapacity(const Source& source, const OomVerdict& verdict) {
  std::string advice =
      verdict.leaked.empty() ? "" : fmt::format(" Leaked by then: {}.", listSites(source, verdict.leaked));
  switch (verdict.culprit) {
    case OomVerdict::Culprit::TheRequest:
      return advice + fmt::format(" The request alone is more than all that was {}, so check its shape.",
                                  source.device.has.reserved ? "reserved" : "live");
    case OomVerdict::Culprit::Activations:
      return advice +
             " Most is activations; tidemark fit tells from two smaller batches which is the largest that "
             "fits.";
    case OomVerdict::Culprit::ModelState:
      return advice +
             " Most is model state, which a smaller batch does not shrink; sharding or lower precision does.";
    case OomVerdict::Culprit::None: break;
  }
  return advice;
}

std::string_view poolName(Pool::Kind kind) {
  constexpr std::array<std::string_view, 4> kNames{"the workers' private memory",
                                                   "GPU memory outside the allocator", "resident memory",
                                                   "resident memory"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view placeName(const LeakSearch::Judged& judged) {
  return judged.isHeap ? "the host heap" : std::string_view(judged.device);
}

std::vector<std::string_view> placesOfGrowth(const LeakSearch& search) {
  std::vector<std::string_view> places;
  for (const LeakSearch::Judged& judged : search.devices) {
    if (judged.grows) places.push_back(placeName(judged));
  }
  for (const Pool& pool : search.pools) {
    if (pool.bytesPerStep > 0) places.push_back(poolName(pool.kind));
  }
  return places;
}

std::string describeWhatWasJudged(const LeakSearch& search) {
  std::vector<std::string> parts;
  parts.reserve(search.devices.size() + search.pools.size());
  for (const LeakSearch::Judged& judged : search.devices)
    parts.push_back(
        fmt::format("{}, down to {} a step", placeName(judged), formatBytes(judged.slowestVisible)));
  for (const Pool& pool : search.pools) parts.emplace_back(poolName(pool.kind));
  const bool seesHeap = std::ranges::any_of(search.devices, &LeakSearch::Judged::isHeap);
  return fmt::format(
      "Judged: {}.{}{}", fmt::join(parts, "; "),
      search.workersTooBrief ? " The run was too short to judge its workers." : "",
      seesHeap ? "" : " The rest of the process is not in this file; tidemark run records it.");
}

/// The words for each kind of finding.
struct Wording {
  const Summary& summary;
  const Source& source;
  const Trend* trend;

  Statement operator()(const Finding::OutOfMemory& oom) const {
    return describeOom(source, summary.ooms[oom.verdict]);
  }

  Statement operator()(const Finding::MoreOoms& more) const {
    return {fmt::format("It ran out of memory {}.", countOf(more.count, "more time"))};
  }

  Statement operator()(const Finding::UnusualStep& unusual) const {
    const StepDifference& difference = unusual.difference;
    const std::string lead = fmt::format("In step {}, which {}, {}", difference.step,
                                         unusual.failed ? "failed" : "peaks well above the others",
                                         source.sites.label(source.siteOf(difference.block)));
    const auto detail = [&](const std::string& now, const std::string& before) {
      return fmt::format("It is the first line that differs from step {}: {} instead of {}.",
                         difference.ordinaryStep, now, before);
    };
    if (!difference.larger)
      return {lead + " allocated more blocks than usual.",
              detail(countOf(difference.now, "block"), formatCount(difference.before))};
    const double ratio =
        static_cast<double>(difference.now) / static_cast<double>(std::max<Bytes>(difference.before, 1));
    return {fmt::format("{} asked for {:.{}f} times the usual size.", lead, ratio, ratio < 10 ? 1 : 0),
            detail(formatBytes(difference.now), formatBytes(difference.before))};
  }

  Statement operator()(const Finding::Leak& leak) const {
    Statement statement = describeLeak(source, *trend);
    if (leak.stepsUntilFull > 0)
      statement.detail +=
          fmt::format(" At this rate memory runs out in about {}.", countOf(*leak.stepsUntilFull, "step"));
    return statement;
  }

  Statement operator()(const Finding::GrowingBlock&) const { return describeGrowingBlock(source, *trend); }

  Statement operator()(const Finding::Cycle&) const { return describeCycle(source, *trend); }

  Statement operator()(const Finding::GrowthElsewhere& elsewhere) const {
    return describeGrowthElsewhere(summary.process.devices[elsewhere.device].view->source, *elsewhere.trend);
  }

  Statement operator()(const Pool& pool) const { return describePool(pool); }

  Statement operator()(const Finding::MoreLeaks& more) const {
    return {fmt::format("{} {} less.", countOf(more.count, "more site"), more.count == 1 ? "leaks" : "leak")};
  }

  Statement operator()(const Finding::PeakContents& peak) const {
    const Coverage& has = source.device.has;
    const std::string bytes = (has.everyBlock ? "" : "at least ") + formatBytes(summary.peak.level.active);
    const std::string headline = has.history
                                     ? fmt::format("The peak is {}{}.", bytes,
                                                   inParentheses(describeMoment(source, summary.peak.moment)))
                                     : fmt::format("The snapshot holds {}.", bytes);
    if (peak.repeatsOom) return {headline};
    std::vector<std::string> sentences;
    if (const std::string categories = listCategories(summary.atPeak); !categories.empty())
      sentences.push_back("By purpose: " + categories + ".");
    if (has.stacks && !summary.topSites.empty())
      sentences.push_back("By line: " + listSites(source, summary.topSites) + ".");
    if (!summary.beneathTopSite.empty())
      sentences.push_back("Beneath the first: " + listSites(source, summary.beneathTopSite) + ".");
    if (summary.hiddenAtPeak.bytes > 0) sentences.push_back(describeHidden(summary.hiddenAtPeak) + ".");
    return {headline, fmt::format("{}", fmt::join(sentences, " "))};
  }

  Statement operator()(const Finding::CountersOnly&) const {
    std::vector<std::string> peaks;
    for (const CounterRow& row : counterRows(source)) {
      if (row.peak && isOneOf(row.name, {"allocated", "reserved"}))
        peaks.push_back(fmt::format("{} {}", formatBytes(*row.peak), row.name));
    }
    return {peaks.empty() ? "The file has no peak of the device's memory."
                          : fmt::format("The peak is {}.", fmt::join(peaks, " and ")),
            "It has only counters; to see allocations and leaks, record a snapshot."};
  }

  Statement operator()(const Finding::BestAdvice& best) const {
    return {fmt::format("One change would lower the peak by {}, to {}.", formatBytes(best.advice->saves),
                        formatBytes(best.advice->peakAllocated)),
            describeEdit(source, *best.advice)};
  }

  Statement operator()(const Finding::BetterSetting& setting) const {
    return {fmt::format("An allocator setting would reserve {} less.", formatBytes(setting.saves)),
            describeRecommendation(source, source.betterSettings())};
  }

  Statement operator()(const LeakSearch& search) const { return describeLeakSearch(search); }
};

}  // namespace

Statement describe(const Summary& summary, const Finding& finding) {
  Statement statement = std::visit(Wording{summary, summary.source(), finding.trend}, finding.what);
  for (const auto& [device, trend] : finding.withSameHolder) {
    const ProcessGrowth::OtherDevice& other = summary.process.devices[device];
    statement.detail +=
        fmt::format(" It also holds {} more every step {}.", formatBytes(trend->bytesPerStep),
                    other.isHeap() ? "of the host heap" : "on " + other.view->source.device.name());
  }
  return statement;
}

std::string describeRequest(const FailedRequest& request) {
  return fmt::format("Out of memory{}: {} asked for {}, and {}.",
                     inParentheses(whereIn(request.step, request.phase)), request.site,
                     formatBytes(request.size),
                     request.cause == OomVerdict::Cause::Fragmentation ? "the free memory was fragmented"
                                                                       : "there was not enough left");
}

Statement describeOom(const Source& source, const OomVerdict& verdict) {
  Statement statement{describeRequest(failedRequestOf(source, verdict))};
  std::string& detail = statement.detail;
  detail = fmt::format("{} was live", formatBytes(verdict.level.active));
  if (source.device.has.reserved) {
    detail += fmt::format(" and {} cached but unusable", formatBytes(verdict.unusable));
    if (source.device.has.segments)
      detail += "; the largest free block was " + formatBytes(verdict.largestFree);
  }
  detail += ".";
  if (verdict.oom.driverFree) {
    detail +=
        fmt::format(" The driver had {} free{}.", formatBytes(*verdict.oom.driverFree),
                    verdict.processLimit ? ", so a limit on this process refused, not the card: "
                                           "`torch.cuda.set_per_process_memory_fraction()` sets one, as does "
                                           "`per_process_memory_fraction` in PYTORCH_CUDA_ALLOC_CONF"
                                         : "");
  }
  if (verdict.outsideAllocator) {
    detail += fmt::format(" {} of the card was held outside the allocator.",
                          formatBytes(*verdict.outsideAllocator));
  }
  if (verdict.cause == OomVerdict::Cause::Fragmentation) {
    if (!verdict.pinnedBy.empty())
      detail += fmt::format(" Free bytes that each line's live blocks keep from being given back: {}.",
                            listSites(source, verdict.pinnedBy));
  } else {
    if (const std::string categories = listCategories(verdict.breakdown); !categories.empty()) {
      detail += fmt::format(" By purpose: {}.", categories);
    }
    if (!verdict.filledBy.empty())
      detail += fmt::format(" By line: {}.", listSites(source, verdict.filledBy));
    if (!verdict.heldBy.empty())
      detail += fmt::format(" By holder: {}.", listHolders(*source.recording, verdict.heldBy));
    detail += adviseOnCapacity(source, verdict);
  }
  if (verdict.advice)
    detail += fmt::format(" One change would free {} at this point. {}", formatBytes(verdict.adviceFrees),
                          describeEdit(source, *verdict.advice));
  if (verdict.betterSetting) detail += " " + describeRecommendation(source, source.betterSettings());
  return statement;
}

Statement describeLeakSearch(const LeakSearch& search) {
  const std::string steps = countOf(search.steps, "step");
  switch (search.outcome) {
    case LeakSearch::Outcome::Found:
      return {fmt::format("{} in {}.", countOf(search.leaks, "leak"), steps),
              search.hiddenByFilter > 0
                  ? fmt::format("The filter hides {}.", countOf(search.hiddenByFilter, "leak"))
                  : ""};
    case LeakSearch::Outcome::FoundElsewhere:
      return {
          fmt::format("Memory grows over {}, in {}.", steps, fmt::join(placesOfGrowth(search), " and in "))};
    case LeakSearch::Outcome::NoneOnThisDevice:
      return {fmt::format("This memory does not grow in {}.", steps)};
    case LeakSearch::Outcome::OnlySmallGrowth:
      return {fmt::format("Nothing grows to {} in {}.", formatBytes(kSizeThatMatters), steps),
              describeWhatWasJudged(search)};
    case LeakSearch::Outcome::None:
      return {fmt::format("No leaks in {}.", steps), describeWhatWasJudged(search)};
    case LeakSearch::Outcome::DeviceNotRecorded:
      return {"Cannot tell whether it leaks: a device that was in use is not recorded.",
              fmt::format("What is recorded does not grow in {}.", steps)};
    case LeakSearch::Outcome::TooFewSteps: break;
  }
  if (!search.hasHistory)
    return {"Cannot tell whether it leaks: the file has no history.",
            "Call `torch.cuda.memory._record_memory_history()` before training, or use tidemark run."};
  return {search.steps == 0 ? "Cannot tell whether it leaks: no steps were found."
                            : fmt::format("Cannot tell whether it leaks from only {}.", steps),
          fmt::format("Record {} steps or more.", kStepsToRuleOutLeaks)};
}

Statement describePool(const Pool& pool) {
  const std::string rise = fmt::format("by {} a step: {} since the warm-up.", formatBytes(pool.bytesPerStep),
                                       formatBytes(pool.gain));
  switch (pool.kind) {
    case Pool::Kind::Workers:
      return {"The workers' private memory grows " + rise,
              "A dataset may cache what it loads. Or it may hold many Python objects, whose pages each "
              "worker copies as it reads them; a numpy array or a tensor is not copied."};
    case Pool::Kind::GpuOutsideAllocator:
      return {"GPU memory outside PyTorch's allocator grows " + rise,
              "A library or an extension may call cudaMalloc itself, or keep making handles, plans or "
              "communicators."};
    case Pool::Kind::Fragmentation:
      return {"Fragmentation of malloc's heap grows " + rise,
              "Small blocks that stay, such as kept results or a kernel cache's entries for each new shape, "
              "land in the holes that large ones leave. Keep fewer, pad to a few shapes, or preload jemalloc "
              "or tcmalloc."};
    case Pool::Kind::Unexplained: break;
  }
  return {"Resident memory that no live block explains grows " + rise,
          "A library may have an allocator of its own, or the heap of another thread may be "
          "fragmenting."};
}

std::string describeHidden(const Hidden& hidden, std::string_view when) {
  std::string text = fmt::format("The filter hides {}{}", formatBytes(hidden.bytes), when);
  if (hidden.withoutStack > 0)
    text += fmt::format(", of which {} has no stack", formatBytes(hidden.withoutStack));
  return text;
}

std::string describeMoment(const Source& source, Moment moment) {
  return whereIn(source.steps().numberAt(moment), source.steps().phaseAt(moment));
}

}  // namespace tidemark
