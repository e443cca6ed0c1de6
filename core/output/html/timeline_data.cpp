#include "core/output/html/timeline_data.h"

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "core/analysis/timeline/stacked_history.h"
#include "core/output/html/merged_stacks.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostChanges = 160'000;
constexpr std::size_t kMostSingleBlocks = 300'000;

struct Weight {
  double bytes = 0;
  double byteMoments = 0;

  double lifetime() const { return byteMoments / std::max(bytes, 1.0); }
};

/// Lists the groups from the bottom of the picture up, and gives each block's place in that list. A group is
/// the blocks of one stack and category.
Json groupBlocks(const Excerpt& excerpt, Names& names, std::vector<std::uint32_t>& ofBlock) {
  struct Group {
    int stack = 0;
    Category category = Category::Other;
    SiteId site{};
  };
  const Source& source = excerpt.source();
  const std::vector<Category>& categories = source.categories();
  const std::vector<BlockId> blocks = blocksAliveIn(*excerpt.view, excerpt.range);
  const std::vector<int> stacks = numberStacks(source, blocks, names);
  std::vector<Group> groups;
  std::vector<Weight> sites(source.stacks.frameCount());
  HashMap<std::pair<int, Category>, std::uint32_t> ids;
  for (const BlockId id : blocks) {
    const Block& block = source.device.blocks[id];
    const auto [entry, added] = ids.try_emplace({stacks[block.stack], categories[id]}, groups.size());
    if (added) groups.push_back({stacks[block.stack], categories[id], source.siteOf(id)});
    ofBlock[id] = entry->second;
    const auto size = static_cast<double>(block.size);
    Weight& site = sites[source.siteOf(id)];
    site.bytes += size;
    site.byteMoments +=
        size * (std::min(block.freed, excerpt.range.last + 1) - std::max(block.born, excerpt.range.first));
  }

  // What lives longest lies lowest, and what was merged on top.
  using Key = std::tuple<double, int, int, Category>;
  std::map<Key, std::uint32_t> layers;
  for (std::uint32_t id = 0; id < groups.size(); ++id) {
    const auto& [stack, category, site] = groups[id];
    layers[stack < 0 ? Key(1, -1, stack, category)
                     : Key(-sites[site].lifetime(), names.frame(site), stack, category)] = id;
  }
  Json list = Json::array();
  std::vector<std::uint32_t> places(groups.size());
  for (const auto& [key, id] : layers) {
    places[id] = list.size();
    const auto& [lifetime, site, stack, category] = key;
    list.push_back({{"site", site}, {"stack", stack}, {"category", static_cast<int>(category)}});
  }
  for (const BlockId id : blocks) ofBlock[id] = places[ofBlock[id]];
  return list;
}

/// As differences, which pack far better.
template <class ValueAt>
std::vector<std::int64_t> differences(const std::vector<Moment>& moments, ValueAt valueAt) {
  std::vector<std::int64_t> values(moments.size());
  std::ranges::transform(moments, values.begin(), valueAt);
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  return values;
}

Json linesData(const Excerpt& excerpt, const std::vector<Moment>& moments) {
  const Source& source = excerpt.source();
  Json lines = Json::array();
  if (!excerpt.view->filter.empty()) return lines;  // they cannot be filtered, and would flatten what is left
  // The highest value since the moment before, so that no spike is lost.
  const auto add = [&](std::string_view name, auto highestIn) {
    Moment first = excerpt.range.first;
    const auto values = differences(moments, [&](Moment moment) {
      return highestIn(Range{std::min(std::exchange(first, moment + 1), moment),
                             moment == moments.back() ? excerpt.range.last : moment});
    });
    lines.push_back({{"name", name}, {"values", values}});
  };
  if (source.device.has.reserved)
    add("reserved", [&](Range range) { return source.levels.peak(range).level.reserved; });
  const Track::Kind kind =
      source.device.kind == DeviceKind::Accelerator ? Track::Kind::ProcessGpu : Track::Kind::Rss;
  for (const Track& track : source.device.tracks) {
    if (track.kind != kind || track.samples.empty()) continue;
    add(track.name(), [&](Range range) {
      auto sample = std::ranges::upper_bound(track.samples, range.first, {}, &Track::Sample::moment);
      if (sample != track.samples.begin()) --sample;
      Bytes highest = sample->bytes;
      for (; sample != track.samples.end() && sample->moment <= range.last; ++sample)
        highest = std::max(highest, sample->bytes);
      return highest;
    });
  }
  return lines;
}

}  // namespace

TimelineData::TimelineData(const Excerpt& excerpt, std::size_t sharers, Names& names)
    : excerpt_(excerpt),
      sharers_(sharers),
      groupOf_(excerpt.source().device.blocks.size()),
      groups_(groupBlocks(excerpt, names, groupOf_)),
      single_(chooseSingleBlocks(excerpt, kMostSingleBlocks / sharers)) {}

Json TimelineData::locate(std::span<const BlockId> blocks) const {
  std::set<std::uint32_t> groups;
  std::vector<std::int64_t> places;
  for (const BlockId id : blocks) {
    const Block& block = excerpt_.source().device.blocks[id];
    if (block.born > excerpt_.range.last || block.freed <= excerpt_.range.first || !excerpt_.view->shows(id))
      continue;
    groups.insert(groupOf_[id]);
    if (const auto at = std::ranges::lower_bound(single_.blocks, id); at != single_.blocks.end() && *at == id)
      places.push_back(at - single_.blocks.begin());
  }
  std::ranges::sort(places);
  std::adjacent_difference(places.begin(), places.end(), places.begin());
  return {{"groups", groups}, {"blocks", places}};
}

Json TimelineData::data() const {
  const Device& device = excerpt_.source().device;
  const StackedHistory history =
      stackHistory(*excerpt_.view, excerpt_.range, groupOf_, kMostChanges / sharers_);
  Json data{{"groups", groups_}};
  data["moments"] = differences(history.moments, std::identity());
  data["times"] =
      device.has.clock
          ? Json(differences(history.moments, [&](Moment moment) { return device.timeAt(moment); }))
          : Json();
  data["gaps"] = Json::array();
  for (const Gap& gap : device.gaps) data["gaps"].push_back({gap.range.first, gap.range.last});
  data["lines"] = linesData(excerpt_, history.moments);
  data["changeCounts"] = history.changeCounts;
  data["changedGroups"] = history.changedGroups;
  data["changedBytes"] = history.changedBytes;
  data["blocks"] = singleBlocksData(device, single_, groupOf_);
  return data;
}

}  // namespace tidemark
