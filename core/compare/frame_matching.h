#pragma once

#include "core/analysis/source.h"

namespace tidemark {

constexpr FrameId kNoMatch = std::numeric_limits<FrameId>::max();

/// For each frame of `before`, the same line of code in `after`, or kNoMatch. The checkout may have moved and
/// lines may have shifted; docs/reports.md gives the method.
std::vector<FrameId> matchFrames(const Source& before, const Source& after);

}  // namespace tidemark
