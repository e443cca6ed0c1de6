#pragma once

#include "core/base/progress.h"
#include "core/live/store/options.h"

namespace tidemark::live {

/// Has the `tidemark` of another machine record one of its processes, and writes the file here as it arrives.
/// A signal or `seconds` ends it. Returns whether all arrived. Throws InputError.
bool attachOnHost(const std::string& host, pid_t pid, const RecordingOptions& options,
                  std::optional<double> seconds);

/// What `tidemark attach` lists there. Throws InputError.
std::string trainersOnHost(const std::string& host, Progress& progress);

}  // namespace tidemark::live
