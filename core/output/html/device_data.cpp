#include "core/output/html/device_data.h"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

#include "core/analysis/leaks/trend_holders.h"
#include "core/analysis/stacks/call_tree.h"
#include "core/findings/step_table.h"
#include "core/index/identity.h"
#include "core/output/html/finding_data.h"
#include "core/output/html/merged_stacks.h"
#include "core/output/html/modules_data.h"
#include "core/output/text/finding_text.h"
#include "core/output/text/statistics_table.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostRows = 2000;
constexpr std::size_t kMostListed = 20;

/// At most `most` indices below `count`, evenly spread, with the last among them.
std::vector<std::size_t> spread(std::size_t count, std::size_t most) {
  std::vector<std::size_t> indices(std::min(count, most));
  for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = ((i + 1) * count / indices.size()) - 1;
  return indices;
}

bool seesExit(const Excerpt& excerpt) {
  const Source& source = excerpt.source();
  return excerpt.whole() && source.device.has.allocations && source.steps().endOfWork < excerpt.range.last;
}

Json countersData(const Excerpt& excerpt) {
  const Source& source = excerpt.source();
  const std::vector<CounterRow> rows =
      counterRows(source, excerpt.whole() ? std::nullopt : std::optional(excerpt.range));
  // Leaks are counted before the program lets go of everything, so that level is given too.
  const std::vector<CounterRow> beforeExit =
      seesExit(excerpt) ? counterRows(source, Range{0, source.steps().endOfWork}) : std::vector<CounterRow>();
  Json list = Json::array();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    list.push_back({{"name", rows[i].name},
                    {"meaning", rows[i].meaning},
                    {"peak", orNull(rows[i].peak)},
                    {"beforeExit", i < beforeExit.size() ? orNull(beforeExit[i].final) : Json()},
                    {"final", orNull(rows[i].final)}});
  }
  return list;
}

/// Blocks, by stack and category, with their place in each shape of tree. The page adds up those that its
/// filter leaves.
Json blocksData(const Source& source, std::vector<BlockId> blocks,
                std::initializer_list<std::pair<TreeShape, Fold>> shapes, Names& names) {
  const std::vector<int> stacks = numberStacks(source, blocks, names);
  struct Leaf {
    Bytes requested = 0;
    Bytes active = 0;
    std::int64_t count = 0;
  };
  std::map<std::pair<int, Category>, Leaf> leaves;
  for (const BlockId id : blocks) {
    const Block& block = source.device.blocks[id];
    Leaf& leaf = leaves[{stacks[block.stack], source.categories()[id]}];
    leaf.requested += block.requested;
    leaf.active += block.size;
    ++leaf.count;
  }
  Json data{{"leaves", Json::array()}, {"trees", Json::array()}};
  for (const auto& [key, total] : leaves) {
    data["leaves"].push_back({{"stack", key.first},
                              {"category", static_cast<int>(key.second)},
                              {"bytes", total.requested},
                              {"active", total.active},
                              {"count", total.count}});
  }
  std::erase_if(blocks, [&](BlockId id) { return stacks[source.device.blocks[id].stack] < 0; });
  for (const auto& [shape, fold] : shapes) {
    const CallTree tree = buildCallTree(source, blocks, shape, fold);
    std::vector<std::array<std::uint32_t, 2>> nodes(1);
    for (const CallTree::Node& node : tree.nodes | std::views::drop(1))
      nodes.push_back({names.frame(node.frame), node.parent});
    HashMap<int, CallTree::NodeId> nodeOf;
    for (const auto& [stack, node] : tree.ends) nodeOf[stacks[stack]] = node;
    std::vector<CallTree::NodeId> ends;
    ends.reserve(leaves.size());
    for (const auto& key : leaves | std::views::keys) ends.push_back(nodeOf[key.first]);
    data["trees"].push_back({{"nodes", nodes}, {"ends", ends}});
  }
  return data;
}

Json largestData(const Source& source, std::vector<BlockId> blocks, Moment moment, Names& names) {
  constexpr std::size_t kMostBlocks = 200;
  std::ranges::stable_sort(blocks, std::greater(),
                           [&](BlockId id) { return source.device.blocks[id].requested; });
  Json list = Json::array();
  for (const BlockId id : blocks | std::views::take(kMostBlocks)) {
    const Block& block = source.device.blocks[id];
    const Context& context = source.recording->contexts[block.context];
    Json labels = Json::array();
    const Identity identity = identityOf(source, id);
    for (const std::string_view label : std::initializer_list<std::string_view>{
             identity.name, identity.tensor(), identity.operatorName, identity.module,
             source.stacks.text(context.shapes), source.stacks.text(context.metadata)}) {
      if (!label.empty()) labels.push_back(fmt::format("{:.200}", label));
    }
    list.push_back({{"site", names.frame(source.siteOf(id))},
                    {"stack", names.stack(block.stack)},
                    {"bytes", block.requested},
                    {"category", static_cast<int>(source.categories()[id])},
                    {"holder", pathOf(*source.recording, holderNear(source.device, id, moment))},
                    {"labels", labels}});
  }
  return list;
}

/// Null if no search was made.
Json holdersData(const View& view, std::span<const BlockId> blocks, Moment moment) {
  const Source& source = view.source;
  if (source.device.searches.empty()) return nullptr;
  const HolderTree tree = buildHolderTree(source, blocks, moment, growthByHolder(trendsThatMatter(view)));
  Json rows = Json::array();
  // Level by level, so that a tree too large for the page loses its leaves.
  std::vector<std::pair<std::size_t, std::int64_t>> queue{{0, -1}};
  for (std::size_t at = 0; at < queue.size() && at <= kMostRows; ++at) {
    const auto [place, parent] = queue[at];
    const HolderTree::Node& node = tree.nodes[place];
    for (const std::size_t child : node.children)
      queue.emplace_back(child, static_cast<std::int64_t>(at) - 1);
    if (place == 0) continue;
    rows.push_back({{"path", pathOf(*source.recording, node.total.holder)},
                    {"parent", parent},
                    {"bytes", node.total.bytes},
                    {"count", node.total.count},
                    {"perStep", node.bytesPerStep}});
  }
  return {{"rows", rows}, {"unknown", tree.unknown.bytes}};
}

/// The stacks and categories that some blocks have, for the page's filter. `stacks` has their numbers.
Json originsData(const Source& source, std::span<const BlockId> blocks, std::span<const int> stacks) {
  std::set<std::pair<int, Category>> origins;
  for (const BlockId id : blocks)
    origins.emplace(stacks[source.device.blocks[id].stack], source.categories()[id]);
  Json list = Json::array();
  for (const auto& [stack, category] : origins)
    list.push_back({{"stack", stack}, {"category", static_cast<int>(category)}});
  return list;
}

Json trendsData(const Summary& summary, Names& names) {
  constexpr std::size_t kMostTrends = 100;
  constexpr std::size_t kMostPoints = 100;
  const std::array kinds{std::pair("leak", &summary.leaks), std::pair("growing", &summary.growing),
                         std::pair("likely cycle", &summary.cycles)};
  std::vector<BlockId> blocks;
  for (const auto& [kind, trends] : kinds) {
    for (const Trend* trend : *trends | std::views::take(kMostTrends)) blocks.append_range(trend->blocks);
  }
  const std::vector<int> stacks = numberStacks(summary.source(), blocks, names);
  Json list = Json::array();
  for (const auto& [kind, trends] : kinds) {
    for (const Trend* trend : *trends | std::views::take(kMostTrends)) {
      Json held = Json::array();
      for (const std::size_t step : spread(trend->held.size(), kMostPoints))
        held.push_back(trend->held[step]);
      list.push_back({{"kind", kind},
                      {"site", names.frame(trend->site)},
                      {"stack", names.stack(trend->stack)},
                      {"origins", originsData(summary.source(), trend->blocks, stacks)},
                      {"holder", pathOf(*summary.source().recording, trend->holder.holder)},
                      {"perStep", trend->bytesPerStep},
                      {"bytes", trend->bytes},
                      {"count", trend->blocks.size()},
                      {"held", held}});
    }
  }
  return list;
}

Json oomsData(const Summary& summary, Range range, Names& names) {
  const Source& source = summary.source();
  Json list = Json::array();
  for (const Oom& oom : source.device.ooms) {
    if (!range.contains(oom.moment) || list.size() == kMostListed) continue;
    const OomVerdict verdict = explainOom(source, oom);
    Json& entry = list.emplace_back(findingData(describeOom(source, verdict), Severity::Danger));
    entry["moment"] = verdict.oom.moment;
    entry["pinned"] = verdict.cause == OomVerdict::Cause::Fragmentation;
    entry["stack"] = names.stack(verdict.oom.stack);
    entry["sites"] = Json::array();
    for (const SiteTotal& total :
         (entry["pinned"] ? verdict.pinnedBy : verdict.filledBy) | std::views::take(kMostListed))
      entry["sites"].push_back(
          {{"site", names.frame(total.site)}, {"bytes", total.bytes}, {"count", total.count}});
  }
  return list;
}

Json stepsData(const Excerpt& excerpt) {
  const Source& source = excerpt.source();
  const std::vector<Range>& steps = source.steps().list;
  const auto first = firstEndingFrom(steps, excerpt.range.first);
  const auto count =
      std::ranges::upper_bound(first, steps.end(), excerpt.range.last, {}, &Range::first) - first;
  Json rows = Json::array();
  for (const std::size_t offset : spread(count, kMostRows)) {
    const StepRow row = stepRow(source, first - steps.begin() + offset);
    rows.push_back({{"index", row.index},
                    {"first", row.range.first},
                    {"last", row.range.last},
                    {"allocated", orNull(row.peakAllocated)},
                    {"reserved", orNull(row.peakReserved)},
                    {"final", row.activeAtEnd}});
  }
  return {{"count", count}, {"rows", rows}};
}

/// The rows of a file of counters that are this device's.
Json statisticsData(const Source& source, std::size_t mostRows) {
  const Statistics& statistics = source.recording->statistics;
  const std::span<const Statistics::Row> rows = rowsOfRank(statistics, source.device.index);
  const std::vector<std::size_t> shown = spread(rows.size(), mostRows);
  const StatisticsTable table(statistics, statistics.mainCounters(), rows);
  Json data{
      {"count", rows.size()}, {"titles", table.titles()}, {"rows", Json::array()}, {"plots", Json::array()}};
  for (const std::size_t index : shown) data["rows"].push_back(table.cells(rows[index]));
  for (const std::size_t counter : statistics.mainCounters()) {
    Json values = Json::array();
    for (const std::size_t index : shown) values.push_back(orNull(rows[index].at(Statistics::End, counter)));
    data["plots"].push_back({{"name", counterTitle(statistics.counters[counter])}, {"values", values}});
  }
  return data;
}

}  // namespace

Json deviceData(const Excerpt& excerpt, std::size_t sharers, Names& names) {
  const Source& source = excerpt.source();
  const View& view = *excerpt.view;
  const Summary summary = summarize(excerpt.view);
  std::optional<TimelineData> timeline;
  if (source.device.has.allocations && source.device.has.history) timeline.emplace(excerpt, sharers, names);
  Json data{{"name", source.device.name()},
            {"events", source.device.recordedEvents},
            {"range", excerpt.whole() ? "" : excerpt.describe()},
            {"findings", findingsData(excerpt, summary, timeline ? &*timeline : nullptr, names)},
            {"counters", countersData(excerpt)}};
  if (!source.device.has.allocations) {
    data["statistics"] = statisticsData(source, std::max(10 * kMostRows / sharers, kMostListed));
    return data;
  }
  const Moment peak = excerpt.peak().moment;
  const std::vector<BlockId> atPeak = view.liveAt(peak);
  const Range aroundPeak = surroundingsOf(excerpt, peak);
  constexpr std::pair kBySite(TreeShape::BySite, Fold::NoPlumbing);
  data["allocations"] = {
      {"first", excerpt.range.first},
      {"last", excerpt.range.last},
      {"peakMoment", peak},
      {"aroundPeak", {aroundPeak.first, aroundPeak.last}},
      {"seesExit", seesExit(excerpt)},
      {"peakPlace", describeMoment(source, peak)},
      {"hidden", view.filter.empty() ? "" : describeHidden(view.hiddenAt(peak))},
      {"atPeak",
       blocksData(source, atPeak,
                  {kBySite, {TreeShape::TopDown, Fold::OwnCode}, {TreeShape::TopDown, Fold::NoPlumbing}},
                  names)},
      {"largest", largestData(source, atPeak, peak, names)},
      {"holders", holdersData(view, atPeak, peak)},
      {"neverFreed",
       blocksData(source,
                  view.survivorsOf(excerpt.whole() ? Range{0, source.steps().endOfWork} : excerpt.range),
                  {kBySite}, names)},
      {"leakSearch", describeLeakSearch(leakSearchOf(summary)).joined()},
      {"trends", trendsData(summary, names)},
      {"ooms", oomsData(summary, excerpt.range, names)},
      {"steps", stepsData(excerpt)},
      {"modules", modulesData(excerpt)}};
  // Last, since it is by far the largest, and an object copies its members as it grows.
  data["allocations"]["timeline"] = timeline ? timeline->data() : Json();
  return data;
}

}  // namespace tidemark
