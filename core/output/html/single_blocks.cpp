#include "core/output/html/single_blocks.h"

#include <ranges>

#include "core/findings/summary.h"

namespace tidemark {
namespace {

/// Most important first.
std::vector<Moment> momentsThatMatter(const Excerpt& excerpt) {
  const Source& source = excerpt.source();
  std::vector<Moment> moments{excerpt.peak().moment};
  for (const Oom& oom : source.device.ooms) {
    if (excerpt.range.contains(oom.moment) && moments.size() <= kMostVerdicts) moments.push_back(oom.moment);
  }
  const std::vector<Range>& steps = source.steps().list;
  const Range loop = steps.empty() ? excerpt.range : Range{steps.front().first, steps.back().last};
  for (const Moment end : {loop.last, loop.first})
    moments.push_back(std::clamp(end, excerpt.range.first, excerpt.range.last));
  return moments;
}

std::vector<Range> joined(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::first);
  std::vector<Range> result;
  for (const Range range : ranges) {
    if (result.empty() || result.back().last + 1 < range.first) result.push_back(range);
    result.back().last = std::max(result.back().last, range.last);
  }
  return result;
}

}  // namespace

std::vector<BlockId> blocksAliveIn(const View& view, Range range) {
  const Device& device = view.source.device;
  std::vector<BlockId> blocks;
  const BlockId end = device.blocksBornBefore(range.last + 1);
  for (BlockId id{}; id < end; ++id) {
    if (device.blocks[id].freed > range.first && view.shows(id)) blocks.push_back(id);
  }
  return blocks;
}

Range surroundingsOf(const Excerpt& excerpt, Moment moment) {
  constexpr Moment kReachInStep = 20'000;
  constexpr Moment kReachOutside = 2000;
  const std::vector<Range>& steps = excerpt.source().steps().list;
  const auto step = firstEndingFrom(steps, moment);
  const bool inStep = step != steps.end() && step->contains(moment);
  const Range bounds =
      inStep ? Range{std::max(step->first, excerpt.range.first), std::min(step->last, excerpt.range.last)}
             : excerpt.range;
  const Moment reach = inStep ? kReachInStep : kReachOutside;
  return {moment - std::min(moment - bounds.first, reach), moment + std::min(bounds.last - moment, reach)};
}

SingleBlocks chooseSingleBlocks(const Excerpt& excerpt, std::size_t budget) {
  if (std::vector<BlockId> all = blocksAliveIn(*excerpt.view, excerpt.range); all.size() <= budget)
    return {std::move(all), {excerpt.range}};
  SingleBlocks chosen;
  for (const Moment moment : momentsThatMatter(excerpt)) {
    const Range stretch = surroundingsOf(excerpt, moment);
    std::vector<BlockId> together;
    std::ranges::set_union(chosen.blocks, blocksAliveIn(*excerpt.view, stretch),
                           std::back_inserter(together));
    if (together.size() > budget) continue;
    chosen.blocks = std::move(together);
    chosen.stretches.push_back(stretch);
  }
  chosen.stretches = joined(std::move(chosen.stretches));
  return chosen;
}

Json singleBlocksData(const Device& device, const SingleBlocks& chosen,
                      std::span<const std::uint32_t> groups) {
  Json data{{"stretches", Json::array()}};
  for (const Range stretch : chosen.stretches) data["stretches"].push_back({stretch.first, stretch.last});
  // Column by column, and relative where possible: then each step repeats the one before, and packs to
  // little.
  constexpr std::array kColumns{"births", "lifetimes", "requested", "rounding", "groups"};
  std::array<Json::array_t, kColumns.size()> columns;
  for (Json::array_t& column : columns) column.reserve(chosen.blocks.size());
  auto& [births, lifetimes, requested, rounding, groupColumn] = columns;
  Moment previous = 0;
  for (const BlockId id : chosen.blocks) {
    const Block& block = device.blocks[id];
    births.emplace_back(block.born - std::exchange(previous, block.born));
    lifetimes.emplace_back(block.freed == kNever ? -1 : std::int64_t{block.freed} - block.born);
    requested.emplace_back(block.requested);
    rounding.emplace_back(block.size - block.requested);
    groupColumn.emplace_back(groups[id]);
  }
  // The keys first, since an object copies its members as it grows.
  for (const char* name : kColumns) data[name] = nullptr;
  for (std::size_t i = 0; i < columns.size(); ++i) data[kColumns[i]] = std::move(columns[i]);
  return data;
}

}  // namespace tidemark
