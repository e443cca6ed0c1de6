#include "core/output/html/timeline_data.h"

#include <map>
#include <numeric>
#include <utility>

#include "core/analysis/timeline/stacked_history.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostGroups = 2000;

struct Weight {
  double bytes = 0;
  double byteMoments = 0;

  double lifetime() const { return byteMoments / std::max(bytes, 1.0); }
};

/// The blocks of one stack and category.
struct Group {
  StackId stack = kEmptyStack;
  Category category = Category::Other;
  double bytes = 0;
};

/// Lists the groups from the bottom of the picture up, and gives each block's place in that list.
/// The smallest are merged, by category.
Json groupBlocks(const Excerpt& excerpt, Names& names, std::vector<std::uint32_t>& ofBlock) {
  const Source& source = excerpt.source();
  const std::vector<Category>& categories = source.categories();
  std::vector<Group> groups;
  std::vector<Weight> sites(source.stacks.frameCount());
  HashMap<std::uint64_t, std::uint32_t> ids;
  for (BlockId id{}; id < ofBlock.size(); ++id) {
    const Block& block = source.device.blocks[id];
    if (block.born > excerpt.range.last || block.freed <= excerpt.range.first || !excerpt.view->shows(id))
      continue;
    const auto [entry, added] =
        ids.try_emplace(pairKey(block.stack, static_cast<int>(categories[id])), groups.size());
    if (added) groups.push_back({block.stack, categories[id]});
    ofBlock[id] = entry->second;
    const auto size = static_cast<double>(block.size);
    groups[entry->second].bytes += size;
    Weight& site = sites[source.siteOf(id)];
    site.bytes += size;
    site.byteMoments +=
        size * (std::min(block.freed, excerpt.range.last + 1) - std::max(block.born, excerpt.range.first));
  }

  // Groups whose stacks the page cannot tell apart become one. What lives longest lies lowest.
  using Key = std::tuple<double, int, std::uint32_t, Category>;
  std::map<Key, std::vector<std::uint32_t>> layers;
  std::vector<std::uint32_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t id) { return groups[id].bytes; });
  for (const std::uint32_t id : order) {
    const Group& group = groups[id];
    const SiteId site = source.sites.of(group.stack);
    const Key key = layers.size() < kMostGroups ? Key(-sites[site].lifetime(), names.frame(site),
                                                      names.stack(group.stack), group.category)
                                                : Key(1, -1, 0, group.category);
    layers[key].push_back(id);
  }
  Json list = Json::array();
  std::vector<std::uint32_t> places(std::max<std::size_t>(groups.size(), 1));
  for (const auto& [key, members] : layers) {
    for (const std::uint32_t id : members) places[id] = list.size();
    const auto& [lifetime, site, stack, category] = key;
    list.push_back({{"site", site}, {"stack", stack}, {"category", static_cast<int>(category)}});
  }
  for (std::uint32_t& group : ofBlock) group = places[group];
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

Json timelineData(const Excerpt& excerpt, std::size_t budget, Names& names) {
  const Device& device = excerpt.source().device;
  std::vector<std::uint32_t> groups(device.blocks.size());
  Json data{{"groups", groupBlocks(excerpt, names, groups)}};
  const StackedHistory history = stackHistory(*excerpt.view, excerpt.range, groups, budget);
  data["moments"] = differences(history.moments, std::identity());
  data["times"] =
      device.has.clock
          ? Json(differences(history.moments, [&](Moment moment) { return device.timeAt(moment); }))
          : Json();
  data["gaps"] = Json::array();
  for (const Gap& gap : device.gaps) data["gaps"].push_back({gap.range.first, gap.range.last});
  data["lines"] = linesData(excerpt, history.moments);
  data["changeCounts"] = history.changeCounts;
  data["changedGroups"] = history.changedGroups;
  data["changedBytes"] = history.changedBytes;
  return data;
}

}  // namespace tidemark
