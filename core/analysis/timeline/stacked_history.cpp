#include "core/analysis/timeline/stacked_history.h"

#include <utility>

#include "core/analysis/timeline/axis.h"
#include "core/base/cancellation.h"

namespace tidemark {
namespace {

StackedHistory changesAt(const Subset& subset, const std::vector<Peak>& peaks,
                         std::span<const std::uint32_t> groups) {
  const Device& device = subset.index.device;
  StackedHistory history;
  std::vector<Bytes> pending(groups.empty() ? 0 : std::ranges::max(groups) + 1);
  std::vector<std::uint32_t> touched;
  const auto change = [&](BlockId id, Bytes sign) {
    if (pending[groups[id]] == 0) touched.push_back(groups[id]);
    pending[groups[id]] += sign * device.blocks[id].size;
  };
  Moment moment = peaks.front().moment;
  for (const BlockId id : subset.liveAt(moment)) change(id, 1);
  for (const Peak& peak : peaks) {
    stopIfCancelled();
    for (; moment < peak.moment; ++moment) {
      const Event& event = device.events[moment];
      if (event.action > Action::FreeCompleted || !subset.shows(event.block())) continue;
      const Block& block = device.blocks[event.subject];
      change(event.block(), (block.born == moment + 1) - (block.freed == moment + 1));
    }
    const std::size_t before = history.changedGroups.size();
    for (const std::uint32_t group : touched) {
      if (pending[group] == 0) continue;
      history.changedGroups.push_back(group);
      history.changedBytes.push_back(std::exchange(pending[group], 0));
    }
    touched.clear();
    history.moments.push_back(moment);
    history.changeCounts.push_back(history.changedGroups.size() - before);
  }
  return history;
}

/// Of equal length in events. But the gaps of a long run have hardly any, so there it is in time.
std::vector<Range> partsOf(const Device& device, Range range, std::size_t count) {
  if (!device.gaps.empty()) {
    const Axis axis(device, true);
    std::vector<Range> parts =
        axis.columns(axis.position(range.first), axis.position(range.last + 1), static_cast<int>(count));
    for (Range& part : parts)
      part = {std::clamp(part.first, range.first, range.last),
              std::clamp(part.last, range.first, range.last)};
    parts.back().last = range.last;
    return parts;
  }
  const std::size_t length = std::size_t{range.last} - range.first + 1;
  const auto start = [&](std::size_t part) {
    return static_cast<Moment>(range.first + (length * part / count));
  };
  std::vector<Range> parts(count);
  for (std::size_t i = 0; i < count; ++i) parts[i] = {start(i), start(i + 1) - 1};
  return parts;
}

}  // namespace

StackedHistory stackHistory(const Subset& subset, Range range, std::span<const std::uint32_t> groups,
                            std::size_t budget) {
  constexpr std::size_t kFewestMoments = 64;
  const std::size_t length = std::size_t{range.last} - range.first + 1;
  for (std::size_t count = std::min(length, std::max(budget / 5, kFewestMoments));; count /= 2) {
    std::vector<Peak> peaks;
    peaks.reserve(count);
    for (const Range part : partsOf(subset.index.device, range, count))
      peaks.push_back(subset.levels().peak(part));
    StackedHistory history = changesAt(subset, peaks, groups);
    if (history.changedGroups.size() <= budget || count <= kFewestMoments) return history;
  }
}

}  // namespace tidemark
