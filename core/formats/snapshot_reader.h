#pragma once

#include "core/formats/pickle_reader.h"

namespace tidemark {

/// Reads what `torch.cuda.memory._dump_snapshot` and its relatives write, from PyTorch 1.13 on.
/// `document` holds the values of `pickle`, and fills the tables of `trace`.
void readSnapshot(const Pickle& pickle, Input& input, Document& document, Trace& trace);

}  // namespace tidemark
