#pragma once

#include "core/base/progress.h"
#include "core/model/trace.h"

namespace tidemark {

/// The one way to make a Recording. Devices with neither events nor memory are left out.
Recording buildRecording(Trace trace, Progress& progress);

/// Why a recording has no device, and what to do about it. It has no full stop.
std::string explainEmptiness();

}  // namespace tidemark
