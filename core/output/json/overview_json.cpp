#include "core/output/json/overview_json.h"

#include <ranges>

#include "core/output/json/json.h"
#include "core/output/text/comparison_text.h"
#include "core/output/text/overview_text.h"

namespace tidemark {
namespace {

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

std::string overviewJson(const Overview& overview) {
  Json root{{"schema", 1},
            {"findings", Json::array()},
            {"outlier", overview.outlier ? contrastJson(overview, *overview.outlier) : Json()},
            {"first_oom", overview.firstOom ? memberJson(overview.members[*overview.firstOom]) : Json()},
            {"series", Json::array()},
            {"files", Json::array()},
            {"skipped", Json::array()}};
  for (const Overview::Finding& finding : overview.findings)
    root["findings"].push_back(describe(overview, finding).joined());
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
