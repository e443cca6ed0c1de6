#pragma once

#include "core/model/trace.h"

namespace tidemark {

class JsonStream;

/// Reads what `torch.profiler` exports. `json` is just inside the array of events.
Trace readProfilerTrace(JsonStream& json);

}  // namespace tidemark
