#pragma once

#include <vector>

#include "core/live/store/options.h"

namespace tidemark::live {

/// Starts a command and records each of its processes that allocates a tensor. Returns the command's exit
/// status; if a signal ended it, the same signal ends this process. Throws InputError before it starts.
int launchAndRecord(const std::vector<std::string>& command, const RecordingOptions& options);

/// Becomes the command, with an agent that waits for `tidemark attach`. Returns only if that fails.
int launchOnStandby(const std::vector<std::string>& command, const RecordingOptions& options);

}  // namespace tidemark::live
