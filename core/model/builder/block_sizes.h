#pragma once

#include "core/model/recording.h"

namespace tidemark {

/// For a file without allocator settings: the rule that best explains its block sizes and addresses.
Rounding inferRounding(const Device& device);

/// Events carry requested sizes only. This gives each block that has no size yet the one that the
/// allocator gave it: its rounded request, and the rest of its gap if that was not split off.
void rebuildBlockSizes(Device& device, Bytes maxSplitSize);

}  // namespace tidemark
