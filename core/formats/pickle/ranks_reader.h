#pragma once

#include "core/formats/pickle/pickle_reader.h"

namespace tidemark {

/// If the pickle is a list or a dict of snapshots, as `gather_object` gives, fills `trace.ranks` and returns
/// true.
bool readRanks(const Pickle& pickle, Input& input, Document& document, Trace& trace);

}  // namespace tidemark
