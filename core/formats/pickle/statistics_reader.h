#pragma once

#include "core/formats/pickle/pickle_reader.h"

namespace tidemark {

/// Reads the `memory_stats.pickle` of interpretune and finetuning-scheduler into `trace`.
/// False if the pickle is something else.
bool readStatistics(const Pickle& pickle, Input& input, const Document& document, Trace& trace);

}  // namespace tidemark
