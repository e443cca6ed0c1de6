#pragma once

#include "core/formats/input.h"
#include "core/model/trace.h"

namespace tidemark {

/// Reads what `torch.cuda.memory._dump_snapshot` and its relatives write, from PyTorch 1.13 on.
Trace readSnapshot(Input& input);

}  // namespace tidemark
