#pragma once

#include "core/analysis/leaks/growth.h"

namespace tidemark {

/// The verdict on a run with gaps. Its outline shows slow growth, and its newest steps show cycles and growth
/// that has only just begun.
Growth joinScales(const DeviceIndex& index, const Steps& steps, Growth inOutline, Growth inNewest);

}  // namespace tidemark
