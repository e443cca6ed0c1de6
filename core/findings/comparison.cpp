#include "core/findings/comparison.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "core/analysis/compare/frame_matching.h"
#include "core/base/cancellation.h"
#include "core/index/counters.h"

namespace tidemark {
namespace {

/// Calls `visit(source, isAfter, block, count)` for the blocks alive at each peak and each end, where
/// `count(change)` adds the block to the figure that it belongs in.
template <class Visit>
void forEachBlock(const Comparison& comparison, Visit visit) {
  for (const bool isAfter : {false, true}) {
    const Excerpt& excerpt = isAfter ? comparison.excerpts.after : comparison.excerpts.before;
    const Moment peak = (isAfter ? comparison.peak.after : comparison.peak.before).moment;
    for (const auto& [moment, when] :
         {std::pair(peak, &Change::atPeak), {excerpt.range.last, &Change::atEnd}}) {
      for (const BlockId block : excerpt.view->liveAt(moment)) {
        const auto count = [&, when = when](Change& change) {
          Amount& amount = isAfter ? (change.*when).after : (change.*when).before;
          amount.bytes += excerpt.source().device.blocks[block].requested;
          ++amount.count;
        };
        visit(excerpt.source(), isAfter, block, count);
      }
    }
  }
}

template <class Map>
std::vector<Change> largestFirst(Map changes) {
  std::vector<Change> list;
  list.reserve(changes.size());
  for (Change& change : changes | std::views::values) list.push_back(std::move(change));
  std::ranges::stable_sort(list, std::greater(), [](const Change& change) {
    return std::tuple(std::abs(growthOf(change.atPeak)), std::abs(growthOf(change.atEnd)),
                      change.atPeak.after.bytes);
  });
  return list;
}

template <class NameOf>
std::vector<Change> changesByName(const Comparison& comparison, NameOf nameOf) {
  std::map<std::string_view, Change> changes;
  forEachBlock(comparison, [&](const Source& source, bool, BlockId block, const auto& count) {
    count(changes[nameOf(source, block)]);
  });
  for (auto& [name, change] : changes) change.name = name;
  return largestFirst(std::move(changes));
}

std::vector<Change> changesBySite(const Comparison& comparison, const std::vector<FrameId>& matches) {
  HashMap<FrameId, FrameId> former;
  for (FrameId frame{}; frame < matches.size(); ++frame) former[matches[frame]] = frame;
  std::map<std::pair<FrameId, FrameId>, Change> changes;
  forEachBlock(comparison, [&](const Source& source, bool isAfter, BlockId block, const auto& count) {
    const SiteId site = source.siteOf(block);
    const FrameId now = isAfter ? site : matches[site];
    count(changes[{now, now == kNoMatch ? site : kNoMatch}]);
  });
  for (auto& [key, change] : changes) {
    const auto [now, gone] = key;
    if (now == kNoMatch) {
      change.site.before = gone;
      change.name = comparison.excerpts.before.source().sites.label(gone);
      continue;
    }
    change.site.after = now;
    if (former.contains(now)) change.site.before = former[now];
    change.name = comparison.excerpts.after.source().sites.label(now);
  }
  return largestFirst(std::move(changes));
}

Both<ChangeTree> changeTrees(const Comparison& comparison, const std::vector<FrameId>& matches, Fold fold) {
  const auto treeOf = [&](const Excerpt& excerpt, const Peak& peak, Bytes sign) {
    ChangeTree result{
        buildCallTree(excerpt.source(), excerpt.view->liveAt(peak.moment), TreeShape::TopDown, fold)};
    for (const CallTree::Node& node : result.tree.nodes) result.growth.push_back(sign * node.bytes);
    return result;
  };
  ChangeTree before = treeOf(comparison.excerpts.before, comparison.peak.before, -1);
  ChangeTree after = treeOf(comparison.excerpts.after, comparison.peak.after, 1);
  HashMap<std::uint64_t, CallTree::NodeId> children;
  for (CallTree::NodeId id = 1; id < after.tree.nodes.size(); ++id)
    children[pairKey(after.tree.nodes[id].parent, after.tree.nodes[id].frame)] = id;
  std::vector<CallTree::NodeId> twins(before.tree.nodes.size(), kNoMatch);
  twins[CallTree::kRoot] = CallTree::kRoot;
  for (CallTree::NodeId id = 0; id < twins.size(); ++id) {
    const CallTree::Node& node = before.tree.nodes[id];
    const auto twin = children.find(pairKey(twins[node.parent], matches[node.frame]));
    if (id != CallTree::kRoot && twin != children.end()) twins[id] = twin->second;
    if (twins[id] != kNoMatch) before.growth[id] = after.growth[twins[id]] -= node.bytes;
  }
  return {std::move(before), std::move(after)};
}

std::string_view moduleOf(const Source& source, BlockId block) {
  const ModuleId module = source.recording->contexts[source.device.blocks[block].context].module;
  return module == kNoModule ? "(outside any module)"
                             : source.stacks.text(source.recording->modules[module].name);
}

}  // namespace

ChangeKind kindOf(const Both<Amount>& amounts) {
  using enum ChangeKind;
  const auto& [before, after] = amounts;
  if (before.bytes == after.bytes) return None;
  if (before.count == 0) return New;
  if (after.count == 0) return Gone;
  const bool grew = after.bytes > before.bytes;
  // What the change in number explains, were each block of the former average size.
  const double byNumber = static_cast<double>(after.count - before.count) *
                          static_cast<double>(before.bytes) / static_cast<double>(before.count);
  if (byNumber / static_cast<double>(growthOf(amounts)) >= 0.5) return grew ? MoreBlocks : FewerBlocks;
  return grew ? LargerBlocks : SmallerBlocks;
}

Comparison compare(const Excerpt& before, const Excerpt& after, std::optional<Fold> fold) {
  requireAllocations(*before.view);
  requireAllocations(*after.view);
  [[maybe_unused]] const std::future analysed = runBeside([&] { after.source().categories(); });
  Comparison comparison{
      {before, after},
      {before.peak(), after.peak()},
      {before.source().levels.at(before.range.last), after.source().levels.at(after.range.last)}};
  comparison.categories = changesByName(
      comparison, [](const Source& source, BlockId block) { return nameOf(source.categories()[block]); });
  if (before.source().recording->modules.size() > 1 && after.source().recording->modules.size() > 1)
    comparison.modules = changesByName(comparison, moduleOf);
  const std::vector<FrameId> matches = matchFrames(before.source(), after.source());
  comparison.sites = changesBySite(comparison, matches);
  if (fold) comparison.trees = changeTrees(comparison, matches, *fold);
  return comparison;
}

std::vector<std::pair<std::string, Both<std::optional<Bytes>>>> counterPairs(const Comparison& comparison) {
  const Coverage& before = comparison.excerpts.before.source().device.has;
  const Coverage& after = comparison.excerpts.after.source().device.has;
  std::vector<std::pair<std::string, Both<std::optional<Bytes>>>> pairs(2 * kCounters.size());
  for (std::size_t i = 0; i < kCounters.size(); ++i) {
    const Counter& counter = kCounters[i];
    pairs[i] = {fmt::format("peak_{}", counter.name),
                {counter.peakIn(comparison.peak.before.level, before),
                 counter.peakIn(comparison.peak.after.level, after)}};
    pairs[i + kCounters.size()] = {
        fmt::format("final_{}", counter.name),
        {counter.in(comparison.end.before, before), counter.in(comparison.end.after, after)}};
  }
  return pairs;
}

std::optional<Bytes> differenceOf(const Both<std::optional<Bytes>>& pair) {
  return pair.before && pair.after ? std::optional(*pair.after - *pair.before) : std::nullopt;
}

}  // namespace tidemark
