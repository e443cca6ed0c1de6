#pragma once

#include "core/live/store/options.h"

namespace tidemark::live {

/// Records a running process until it ends, `seconds` pass, or a signal asks to stop. Returns whether all was
/// written. Throws InputError.
bool attachAndRecord(pid_t pid, const RecordingOptions& options, std::optional<double> seconds);

}  // namespace tidemark::live
