#pragma once

#include "core/live/store/options.h"

namespace tidemark::live {

/// Records running processes until they end, `seconds` pass, or a signal asks to stop. A launcher stands for
/// its ranks. Returns whether all was written. Throws InputError.
bool attachAndRecord(const std::vector<pid_t>& pids, const RecordingOptions& options,
                     std::optional<double> seconds);

}  // namespace tidemark::live
