#pragma once

#include "core/index/device_index.h"

namespace tidemark {

/// A loop that only replays a CUDA graph allocates nothing, so all its turns seem to be one step. This makes
/// a step of each. The last of `steps` must still run to the end of the trace.
void splitAtGraphReplays(const DeviceIndex& index, std::vector<Range>& steps);

}  // namespace tidemark
