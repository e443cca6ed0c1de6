#pragma once

#include "core/index/device_index.h"

namespace tidemark {

constexpr FrameId kNoMatch = FrameId::none();

/// For each frame of `before`, the same line of code in `after`, or kNoMatch. The checkout may have moved and
/// lines may have shifted; docs/reports.md gives the method.
std::vector<FrameId> matchFrames(const DeviceIndex& before, const DeviceIndex& after);

}  // namespace tidemark
