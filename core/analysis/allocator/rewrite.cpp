#include "core/analysis/allocator/rewrite.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <numeric>

namespace tidemark {
namespace {

/// Calls `change(moment, bytes)` where a block of the rewrite starts or ends.
void forEachChange(const Device& device, const Rewrite& rewrite, const auto& change) {
  const auto hold = [&](Moment from, Moment until, Bytes bytes) {
    if (from >= until || from > device.lastMoment()) return;
    change(from, bytes);
    if (until <= device.lastMoment()) change(until, -bytes);
  };
  for (const auto& [id, freed] : rewrite.shortened) {
    const Block& block = device.blocks[id];
    hold(std::max(freed, block.born), block.released, -block.size);
  }
  for (const Rewrite::Added& added : rewrite.added) hold(added.born, added.freed, added.bytes);
}

}  // namespace

std::vector<Bytes> allocatedUnder(const Device& device, const Rewrite& rewrite) {
  std::vector<Bytes> levels;
  reserveLarge(levels, std::size_t{device.lastMoment()} + 1);
  levels.resize(std::size_t{device.lastMoment()} + 1);
  for (BlockId id{}; id < device.blocks.size(); ++id) {
    const Block& block = device.blocks[id];
    Bytes size = block.size;
    if (!rewrite.requested.empty() && rewrite.requested[id] != block.requested)
      size = device.kind == DeviceKind::Accelerator ? device.rounding.apply(rewrite.requested[id])
                                                    : rewrite.requested[id];
    levels[block.born] += size;
    if (block.released < levels.size()) levels[block.released] -= size;
  }
  forEachChange(device, rewrite, [&](Moment moment, Bytes bytes) { levels[moment] += bytes; });
  std::partial_sum(levels.begin(), levels.end(), levels.begin());
  return levels;
}

std::vector<Track::Sample> differenceUnder(const Device& device, const Rewrite& rewrite) {
  std::vector<Track::Sample> changes;
  forEachChange(device, rewrite, [&](Moment moment, Bytes bytes) { changes.push_back({moment, bytes}); });
  boost::sort::spreadsort::integer_sort(
      changes.begin(), changes.end(),
      [](const Track::Sample& change, unsigned bits) { return change.moment >> bits; },
      [](const Track::Sample& left, const Track::Sample& right) { return left.moment < right.moment; });
  std::vector<Track::Sample> sums{{0, 0}};
  for (const auto [moment, bytes] : changes) {
    if (moment != sums.back().moment) sums.push_back({moment, sums.back().bytes});
    sums.back().bytes += bytes;
  }
  return sums;
}

}  // namespace tidemark
