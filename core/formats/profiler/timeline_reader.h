#pragma once

#include "core/model/trace.h"

namespace tidemark {

class JsonStream;

/// Reads either JSON form of `export_memory_timeline`. `json` is just inside the outermost array.
Trace readMemoryTimeline(JsonStream& json);

/// The nearest to one of the profiler's categories, such as "optimizer_state".
Category profilerCategory(std::string_view name);

}  // namespace tidemark
