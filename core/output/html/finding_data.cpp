#include "core/output/html/finding_data.h"

#include <ranges>

namespace tidemark {
namespace {

std::vector<BlockId> blocksOf(const Finding& finding, const View& view) {
  if (finding.trend) return finding.trend->blocks;
  if (finding.block != kNoBlock) return {finding.block};
  if (const auto* best = std::get_if<Finding::BestAdvice>(&finding.what)) {
    return best->advice->rewrite.shortened | std::views::transform(&Rewrite::Shortened::block) |
           std::ranges::to<std::vector>();
  }
  if (finding.topic == Finding::Topic::Oom || std::holds_alternative<Finding::PeakContents>(finding.what))
    return view.liveAt(finding.moment);
  return {};
}

/// Null if the timeline has none of its blocks.
Json evidenceData(const Excerpt& excerpt, const Finding& finding, const TimelineData& timeline) {
  if (!finding.trend && !excerpt.range.contains(finding.moment)) return nullptr;
  Json data = timeline.locate(blocksOf(finding, *excerpt.view));
  if (data["groups"].empty()) return nullptr;
  const Range range = finding.trend ? excerpt.range : surroundingsOf(excerpt, finding.moment);
  data["range"] = {range.first, range.last};
  return data;
}

}  // namespace

Json findingData(const Statement& statement, Severity severity) {
  constexpr std::array<std::string_view, 3> kTones{"info", "warning", "danger"};
  return {{"headline", statement.headline},
          {"detail", statement.detail},
          {"tone", kTones.at(static_cast<std::size_t>(severity))}};
}

Json findingsData(const Excerpt& excerpt, const Summary& summary, const TimelineData* timeline,
                  Names& names) {
  Json list = Json::array();
  for (const Finding& finding : findingsOf(summary)) {
    Json& entry = list.emplace_back(findingData(describe(summary, finding), finding.severity));
    if (const auto* growth = std::get_if<Finding::GrowthElsewhere>(&finding.what)) {
      entry["elsewhere"] = {{"device", summary.process.devices[growth->device].view->source.device.name()},
                            {"site", names.frame(growth->trend->site)}};
    } else if (timeline) {
      entry["evidence"] = evidenceData(excerpt, finding, *timeline);
    }
  }
  return list;
}

}  // namespace tidemark
