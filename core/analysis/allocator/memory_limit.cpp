#include "core/analysis/allocator/memory_limit.h"

namespace tidemark {

bool driverHadRoom(const Oom& oom) {
  // A request that fits no cached block needs a new segment, which may be larger than itself.
  constexpr Bytes kSegmentSlack = 22 * kMiB;
  return oom.driverFree && *oom.driverFree - kSegmentSlack >= oom.size;
}

bool wasFragmented(const Oom& oom, const Level& level) {
  const Bytes unusable = level.reserved - level.active;
  // Given back to the driver, the cache would have joined what the driver still had.
  const Bytes obtainable = unusable + (driverHadRoom(oom) ? 0 : oom.driverFree.value_or(0));
  // Some cache is always unusable, so it is to blame only if it is a fifth of what is reserved.
  return unusable > 0 && obtainable >= oom.size && 5 * unusable >= level.reserved;
}

std::optional<Bytes> knownLimit(const DeviceIndex& index) {
  if (index.device.ooms.empty() || !index.device.has.reserved) return index.hints.capacity;
  const Oom& oom = index.device.ooms.back();
  const Bytes reserved = index.levels.at(oom.moment).reserved;
  if (oom.driverFree && !driverHadRoom(oom)) return reserved + *oom.driverFree;
  // A limit on the process lies between what was granted and what was refused.
  const Bytes granted = index.levels.peak().level.reserved;
  return oom.size <= granted / 4 ? std::optional(granted) : index.hints.capacity;
}

}  // namespace tidemark
