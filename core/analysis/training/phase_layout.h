#pragma once

#include "core/analysis/training/steps.h"

namespace tidemark {

/// Names the parts of each step, and what comes before and after the steps. Disjoint and in order.
std::vector<PhaseSpan> layOutPhases(const DeviceIndex& index, const Steps& steps);

}  // namespace tidemark
