#pragma once

#include "core/model/trace.h"

namespace tidemark {

/// Fills `device.segments`, and the deltas of its segment changes. The segments from before the trace
/// are found by undoing those changes on `finalSegments`.
/// Returns false if replaying them does not end at `finalSegments`.
bool rebuildSegments(const std::vector<Segment>& finalSegments, Device& device);

}  // namespace tidemark
