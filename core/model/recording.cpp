#include "core/model/recording.h"

namespace tidemark {

std::string_view Track::name() const {
  constexpr std::array<std::string_view, 7> kNames{
      "RSS",           "virtual size", "workers' RSS", "process on the GPU",
      "anonymous RSS", "workers' own", "malloc's heap"};
  return kNames[static_cast<int>(kind)];
}

std::string Device::name() const {
  if (!has.allocations) return "Rank " + std::to_string(index);
  if (kind == DeviceKind::Heap) return "Host heap";
  if (kind == DeviceKind::Cpu) return "CPU memory";
  return kind == DeviceKind::Host ? "Pinned host memory" : "Device " + std::to_string(index);
}

Moment Device::momentAt(Microseconds time) const {
  if (events.empty()) return 0;
  return std::ranges::upper_bound(events, events.front().time + time, {}, &Event::time) - events.begin();
}

BlockId Device::blocksBornBefore(Moment moment) const {
  return BlockId(std::ranges::lower_bound(blocks, moment, {}, &Block::born) - blocks.begin());
}

std::span<const ModuleCall> Device::callsIn(Range range) const {
  // A step starts at its first allocation, which is the event after the entry of the call that makes it.
  const auto start = [&](const ModuleCall& call) { return std::min(call.range.first + 1, lastMoment()); };
  return {std::ranges::lower_bound(moduleCalls, range.first, {}, start),
          std::ranges::upper_bound(moduleCalls, range.last, {}, start)};
}

Sighting Device::sightingAt(BlockId block, Moment moment) const {
  const auto seen = sightings.of(block);
  const auto later =
      std::ranges::upper_bound(seen, moment, {}, [](const auto& entry) { return entry.value.moment; });
  return later == seen.begin() ? Sighting() : std::prev(later)->value;
}

}  // namespace tidemark
