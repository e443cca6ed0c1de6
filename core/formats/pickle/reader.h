#pragma once

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark {

/// Reads a snapshot or statistics. Throws InputError.
Trace readPickled(Input& input);

}  // namespace tidemark
