#include "core/output/text/overview_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "core/base/text.h"
#include "core/output/text/comparison_text.h"
#include "core/output/text/finding_text.h"

namespace tidemark {
namespace {

std::string numberOrNothing(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

/// "Rank 2" if that is enough to find it, else its file's name.
std::string titleOf(const Overview& overview, std::size_t index) {
  const Member& member = overview.members[index];
  const auto sameRank = [&](const Member& other) { return other.tags.rank == member.tags.rank; };
  if (!member.tags.rank) return member.name;
  const std::string rank = fmt::format("Rank {}", *member.tags.rank);
  return std::ranges::count_if(overview.members, sameRank) == 1 ? rank
                                                                : fmt::format("{} ({})", rank, member.name);
}

std::string listGrowth(const Overview& overview, const Contrast& contrast) {
  std::vector<std::string> parts;
  for (const Contrast::Site& site : contrast.sites | std::views::take(3)) {
    parts.push_back(fmt::format("{} {} ({})", overview.sites[site.id].label,
                                formatChange(growthOf(site.amounts)), describeChange(site.amounts)));
  }
  return parts.empty() ? "" : fmt::format("By line: {}.", fmt::join(parts, ", "));
}

Statement describeOoms(const Overview& overview, std::size_t first) {
  const auto failed =
      std::ranges::count_if(overview.members, [](const Member& member) { return member.oom.has_value(); });
  const std::string request = describeRequest(overview.members[first].oom->request);
  if (failed == 1) return {titleOf(overview, first) + " ran out of memory.", request};
  if (!overview.firstOom)
    return {fmt::format("{} files show that memory ran out, and do not tell which came first.", failed),
            request};
  return {fmt::format("{} ran out of memory first, of {} that did.", titleOf(overview, first), failed),
          request};
}

Statement describeLeaks(const Overview& overview, std::size_t index) {
  const Member& member = overview.members[index];
  const auto leaking =
      std::ranges::count_if(overview.members, [](const Member& each) { return each.leaked > 0; });
  std::string detail = member.leakSite.empty() ? "" : fmt::format("The most is made at {}", member.leakSite);
  if (!member.leakHolder.empty()) detail += fmt::format(" and held by `{}`", member.leakHolder);
  const std::string others = leaking > 1 ? fmt::format(", the fastest of {} that leak", leaking) : "";
  return {fmt::format("{} leaks {} a step{}.", titleOf(overview, index), formatBytes(*member.leaked), others),
          detail.empty() ? "" : detail + "."};
}

Statement describeOutlier(const Overview& overview, const Contrast& outlier) {
  const Member& member = overview.members[outlier.members.after];
  return {fmt::format("{} is the outlier: it {} {}, which is {} above the median of its peers.",
                      titleOf(overview, outlier.members.after), member.peak ? "peaks at" : "holds",
                      formatBytes(sizeOf(member)), formatBytes(outlier.growth)),
          listGrowth(overview, outlier)};
}

Statement describeSeries(const Overview& overview, const Series& series) {
  const std::string span = fmt::format("from {} to {}", overview.members[series.members.before].name,
                                       overview.members[series.members.after].name);
  if (series.growth <= 0) return {fmt::format("Memory does not grow {}.", span)};
  const std::string rate =
      series.growthPerStep ? fmt::format(": {} a step", formatBytes(*series.growthPerStep)) : "";
  return {fmt::format("Memory grows by {} {}{}.", formatBytes(series.growth), span, rate),
          listGrowth(overview, series)};
}

Statement describeHighest(const Overview& overview, std::size_t index) {
  const Member& member = overview.members[index];
  if (!member.peak && !member.final) return {"No file tells how much memory was in use."};
  const bool ofAll = std::ranges::all_of(
      overview.members, [&](const Member& other) { return sizeOf(other) <= sizeOf(member); });
  return {fmt::format("{} {}{}: {}.", titleOf(overview, index),
                      member.peak ? "has the highest peak" : "holds the most", ofAll ? "" : " of its kind",
                      formatBytes(sizeOf(member))),
          overview.hasPeers
              ? fmt::format("None is more than {:g}% above the median of its peers.", 100 * Overview::kAlike)
              : ""};
}

}  // namespace

Statement describe(const Overview& overview, const Overview::Finding& finding) {
  using enum Overview::Finding::Kind;
  switch (finding.kind) {
    case Oom: return describeOoms(overview, finding.member);
    case Failure:
      return {fmt::format("{} was the first to fail, with {}.", titleOf(overview, finding.member),
                          overview.members[finding.member].failure->exception)};
    case Leak: return describeLeaks(overview, finding.member);
    case Outlier: return describeOutlier(overview, *overview.outlier);
    case Growth: return describeSeries(overview, overview.series.front());
    case Highest: break;
  }
  return describeHighest(overview, finding.member);
}

std::string remarksOn(const Overview& overview, std::size_t member) {
  const Member& shown = overview.members[member];
  std::vector<std::string> remarks;
  if (shown.oom) remarks.emplace_back("out of memory");
  if (shown.failure && !shown.oom) remarks.push_back("ended with " + shown.failure->exception);
  if (overview.outlier && overview.outlier->members.after == member) remarks.emplace_back("outlier");
  if (shown.leaked > 0) remarks.push_back(fmt::format("leaks {} a step", formatBytes(*shown.leaked)));
  if (shown.incomplete) remarks.emplace_back("incomplete");
  if (!shown.has.allocations) remarks.emplace_back("counters only");
  if (shown.kind != DeviceKind::Accelerator) remarks.push_back(shown.device);
  return fmt::format("{}", fmt::join(remarks, ", "));
}

std::vector<std::string> describeSkipped(const Overview& overview) {
  std::map<std::string_view, std::vector<std::string_view>> namesByReason;
  for (const Skipped& file : overview.skipped) namesByReason[file.reason].push_back(file.name);
  std::vector<std::string> lines;
  lines.reserve(namesByReason.size());
  for (const auto& [reason, names] : namesByReason)
    lines.push_back(
        fmt::format("{}: {}{}.", fmt::join(names, ", "), names.size() > 1 ? "for each, " : "", reason));
  return lines;
}

std::string overviewText(const Overview& overview) {
  std::string text = countOf(std::ssize(overview.members), "recording") + "\n\n";
  for (const Overview::Finding& finding : overview.findings) text += bullet(describe(overview, finding));
  constexpr const char* kRow = "  {:>5}{:>8}{:>12}{:>15}{:>12}   {}\n";
  text += "\n" + fmt::format(kRow, "Rank", "Step", "Peak", "Peak reserved", "At the end", "File");
  for (std::size_t i = 0; i < overview.members.size(); ++i) {
    const Member& member = overview.members[i];
    const std::string remarks = remarksOn(overview, i);
    text += fmt::format(kRow, numberOrNothing(member.tags.rank), numberOrNothing(member.tags.step),
                        bytesOrUnknown(member.peak), bytesOrUnknown(member.peakReserved),
                        bytesOrUnknown(member.final),
                        printable(member.name) + (remarks.empty() ? "" : "  [" + remarks + "]"));
  }
  if (!overview.skipped.empty()) text += "\nSkipped\n";
  for (const std::string& line : describeSkipped(overview)) text += paragraph("  * ", line);
  return text;
}

}  // namespace tidemark
