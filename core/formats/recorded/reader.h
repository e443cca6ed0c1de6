#pragma once

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark::live {

/// Reads a .tidemark file as far as it goes.
Trace readRecorded(Input& input, bool allSteps);

}  // namespace tidemark::live
