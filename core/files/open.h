#pragma once

#include <filesystem>
#include <memory>

#include "core/base/errors.h"
#include "core/base/progress.h"
#include "core/model/recording.h"

namespace tidemark {

/// An archive, a remote folder or a pickled list turned out to hold more than one. It can now be read as a
/// folder.
struct HoldsSeveral : InputError {
  using InputError::InputError;
};

/// Chooses a reader by content, never by name. "-" is standard input, and "host:path" is read over ssh. Of a
/// long recording it reads only the steps that matter, unless all are asked for. Throws InputError or
/// Cancelled.
std::shared_ptr<const Recording> openRecording(const std::filesystem::path& path, Progress& progress,
                                               bool allSteps = false);

/// The same for one of a folder's files, which is not unpacked if it is an archive.
std::shared_ptr<const Recording> openMember(const std::filesystem::path& path, Progress& progress);

/// The same for a file's bytes.
std::shared_ptr<const Recording> parseRecording(std::string_view bytes, Progress& progress);

/// After HoldsSeveral, the paths of those recordings; else none.
std::vector<std::filesystem::path> recordingsWithin(const std::filesystem::path& path);

}  // namespace tidemark
