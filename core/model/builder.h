#pragma once

#include "core/base/progress.h"
#include "core/model/trace.h"

namespace tidemark {

/// The one way to make a Recording. Devices with neither events nor memory are left out.
Recording buildRecording(Trace trace, Progress& progress);

}  // namespace tidemark
