#pragma once

#include "core/model/trace.h"

namespace tidemark {

/// Fills `device.segments`, and the deltas of its segment changes. Without an initial state, the
/// segments from before the trace are found by undoing those changes on the final one.
/// Returns false if replaying them does not end at the final state.
bool rebuildSegments(const DeviceTrace& trace, Device& device);

}  // namespace tidemark
