#pragma once

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark {

/// Reads the snapshot or the profiler trace that a page embeds.
Trace readHtml(Input& input);

bool pageHoldsRecording(Input& input);

}  // namespace tidemark
