#pragma once

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark {

constexpr std::string_view kMemrayMagic{"memray\0", 7};

/// Reads a capture in formats 11 to 13 (memray 1.11 to 1.20), already unpacked. Unless all steps are asked
/// for, a very long one has gaps.
Trace readMemray(Input& input, bool allSteps = false);

}  // namespace tidemark
