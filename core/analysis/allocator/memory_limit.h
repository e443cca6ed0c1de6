#pragma once

#include "core/index/device_index.h"

namespace tidemark {

/// If so, a limit on the process refused the request, not the card.
bool driverHadRoom(const Oom& oom);

/// Whether cached memory that the request could not use is to blame for its failure.
bool wasFragmented(const Oom& oom, const Level& level);

/// The most that the allocator can reserve, from an OOM or the card's size.
std::optional<Bytes> knownLimit(const DeviceIndex& index);

}  // namespace tidemark
