#pragma once

#include <filesystem>
#include <memory>

#include "core/base/progress.h"
#include "core/model/recording.h"

namespace tidemark {

/// Chooses a reader by content, never by name. "-" is standard input. Throws InputError or Cancelled.
std::shared_ptr<const Recording> openRecording(const std::filesystem::path& path, Progress& progress);

/// The same for a file's bytes.
std::shared_ptr<const Recording> parseRecording(std::string_view bytes, Progress& progress);

}  // namespace tidemark
