#include "core/compare/overview_output.h"

#include <fmt/format.h>

#include <ranges>

#include "core/base/text.h"
#include "core/report/json.h"
#include "core/report/summary_text.h"

namespace tidemark {
namespace {

std::string numberOrNothing(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

Json memberJson(const Member& member) {
  return {{"file", member.name},
          {"rank", orNull(member.tags.rank)},
          {"epoch", orNull(member.tags.epoch)},
          {"step", orNull(member.tags.step)},
          {"device", member.device},
          {"peak", orNull(member.peak)},
          {"peak_reserved", orNull(member.peakReserved)},
          {"final", orNull(member.final)},
          {"leaked_per_step", orNull(member.leaked)},
          {"oom", member.has.history || member.oom ? Json(member.oom.has_value()) : Json()},
          {"incomplete", member.incomplete}};
}

Json contrastJson(const Overview& overview, const Contrast& contrast) {
  constexpr std::size_t kMostSites = 20;
  Json sites = Json::array();
  for (const auto& [id, amounts] : contrast.sites | std::views::take(kMostSites)) {
    sites.push_back({{"site", overview.sites[id].location},
                     {"function", overview.sites[id].function},
                     {"bytes", growthOf(amounts)},
                     {"how", describeChange(amounts)}});
  }
  const Member& member = overview.members[contrast.members.after];
  return {{"file", member.name},
          {"rank", orNull(member.tags.rank)},
          {"compared_with", overview.members[contrast.members.before].name},
          {"bytes", contrast.growth},
          {"sites", sites}};
}

}  // namespace

std::string overviewText(const Overview& overview) {
  std::string text = countOf(std::ssize(overview.members), "recording") + "\n\n";
  for (const Overview::Finding& finding : overview.findings) {
    text += paragraph("  * ", finding.headline);
    if (!finding.detail.empty()) text += paragraph("    ", finding.detail);
  }
  constexpr const char* kRow = "  {:>5}{:>8}{:>12}{:>15}{:>12}   {}\n";
  text += "\n" + fmt::format(kRow, "Rank", "Step", "Peak", "Peak reserved", "At the end", "File");
  for (std::size_t i = 0; i < overview.members.size(); ++i) {
    const Member& member = overview.members[i];
    const std::string remarks = overview.remarksOn(i);
    text += fmt::format(kRow, numberOrNothing(member.tags.rank), numberOrNothing(member.tags.step),
                        bytesOrUnknown(member.peak), bytesOrUnknown(member.peakReserved),
                        bytesOrUnknown(member.final),
                        printable(member.name) + (remarks.empty() ? "" : "  [" + remarks + "]"));
  }
  if (!overview.skipped.empty()) text += "\nSkipped\n";
  for (const std::string& line : overview.describeSkipped()) text += paragraph("  * ", line);
  return text;
}

std::string overviewJson(const Overview& overview) {
  Json root{{"schema", 1},
            {"findings", Json::array()},
            {"outlier", overview.outlier ? contrastJson(overview, *overview.outlier) : Json()},
            {"first_oom", overview.firstOom ? memberJson(overview.members[*overview.firstOom]) : Json()},
            {"series", Json::array()},
            {"files", Json::array()},
            {"skipped", Json::array()}};
  for (const Overview::Finding& finding : overview.findings)
    root["findings"].push_back(finding.headline + (finding.detail.empty() ? "" : " ") + finding.detail);
  for (const Series& series : overview.series) {
    Json& entry = root["series"].emplace_back(contrastJson(overview, series));
    entry["bytes_per_step"] = orNull(series.growthPerStep);
    for (const std::size_t file : series.files) entry["files"].push_back(overview.members[file].name);
  }
  for (const Member& member : overview.members) root["files"].push_back(memberJson(member));
  for (const Skipped& file : overview.skipped)
    root["skipped"].push_back({{"file", file.name}, {"reason", file.reason}});
  return dumpJson(root);
}

}  // namespace tidemark
