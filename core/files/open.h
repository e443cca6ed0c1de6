#pragma once

#include <filesystem>
#include <memory>

#include "core/base/progress.h"
#include "core/model/recording.h"

namespace tidemark {

/// Chooses a reader by content, never by name. "-" is standard input. Of a long recording it reads only
/// the steps that matter, unless all are asked for. Throws InputError or Cancelled.
std::shared_ptr<const Recording> openRecording(const std::filesystem::path& path, Progress& progress,
                                               bool allSteps = false);

/// The same for a file's bytes.
std::shared_ptr<const Recording> parseRecording(std::string_view bytes, Progress& progress);

}  // namespace tidemark
