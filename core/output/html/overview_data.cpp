#include "core/output/html/overview_data.h"

#include <numeric>
#include <ranges>

#include "core/output/html/finding_data.h"
#include "core/output/text/overview_text.h"

namespace tidemark {
namespace {

Json topSitesData(const Overview& overview, const Member& member) {
  constexpr std::size_t kMostOfOneFile = 10;
  constexpr std::size_t kMostInAll = 20'000;
  Member::Amounts amounts = member.atPeak;
  std::ranges::stable_sort(amounts, std::greater(), [](const auto& entry) { return entry.second.bytes; });
  Json list = Json::array();
  for (const auto& [site, amount] :
       amounts | std::views::take(std::min(kMostOfOneFile, kMostInAll / overview.members.size())))
    list.push_back({{"label", overview.sites[site].label}, {"bytes", amount.bytes}, {"count", amount.count}});
  return list;
}

}  // namespace

Json overviewData(const Overview& overview, const std::vector<std::filesystem::path>& detailed) {
  Json data{{"findings", Json::array()},
            {"files", Json::array()},
            {"skipped", describeSkipped(overview)},
            {"series", Json::array()}};
  for (const Overview::Finding& finding : overview.findings) {
    const Severity severity = finding.kind <= Overview::Finding::Kind::Failure ? Severity::Danger
                              : finding.kind == Overview::Finding::Kind::Leak  ? Severity::Warning
                                                                               : Severity::Info;
    data["findings"].emplace_back(findingData(describe(overview, finding), severity))["file"] =
        finding.member;
  }
  for (std::size_t i = 0; i < overview.members.size(); ++i) {
    const Member& member = overview.members[i];
    const auto recording = std::ranges::find(detailed, member.path);
    data["files"].push_back(
        {{"name", member.name},
         {"rank", orNull(member.tags.rank)},
         {"step", orNull(member.tags.step)},
         {"peak", orNull(member.peak)},
         {"reserved", orNull(member.peakReserved)},
         {"final", orNull(member.final)},
         {"remarks", remarksOn(overview, i)},
         {"device", member.device},
         {"recording", recording == detailed.end() ? Json() : Json(recording - detailed.begin())},
         {"topSites", topSitesData(overview, member)}});
  }
  for (const Series& series : overview.series) {
    data["series"].push_back(
        {{"files", series.files}, {"growth", series.growth}, {"perStep", orNull(series.growthPerStep)}});
  }
  return data;
}

std::vector<std::filesystem::path> filesBeside(const Overview& overview, std::size_t member) {
  // Each is read a second time. With `member`, this covers the ranks of a usual node.
  constexpr std::size_t kMostFiles = 7;
  std::vector<std::size_t> order(overview.members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t each) {
    return overview.isOdd(each) || std::ranges::contains(overview.findings, each, &Overview::Finding::member);
  });
  std::vector<std::filesystem::path> paths;
  for (const std::size_t each : order) {
    const std::filesystem::path& path = overview.members[each].path;
    if (path != overview.members[member].path && !std::ranges::contains(paths, path)) paths.push_back(path);
    if (paths.size() == kMostFiles) break;
  }
  return paths;
}

}  // namespace tidemark
