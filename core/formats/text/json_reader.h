#pragma once

#include <optional>

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark {

/// Reads a profiler trace, a memory timeline or a snapshot saved as JSON.
/// Empty, with the input after it, if the first value is an object that is none of them.
std::optional<Trace> readJson(Input& input);

/// Reads a profiler trace from just inside its array of events.
Trace readTraceEvents(Input& input);

}  // namespace tidemark
