#pragma once

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark {

/// Reads what another program wrote, choosing the reader by content. Throws InputError.
Trace readByContent(Input& input, bool allSteps = false);

/// Whether it is a recording of any format, however damaged, or an archive that could hold one.
bool mayBeRecording(Input& input);

}  // namespace tidemark
