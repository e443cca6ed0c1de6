#pragma once

#include "core/analysis/training/steps.h"

namespace tidemark {

/// When main() returns, even a leak is freed, so leaks must be judged before that. This finds the last
/// allocation before memory falls below the level at which the last steps began.
Moment findEndOfWork(const DeviceIndex& index, const Steps& steps);

/// The last moment of the last step, which until now runs to the end of the work. What the program does from
/// there on, it did in no earlier step, so it is taken to follow the loop.
Moment findEndOfLoop(const DeviceIndex& index, const Steps& steps);

}  // namespace tidemark
