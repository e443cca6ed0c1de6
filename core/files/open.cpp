#include "core/files/open.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/files/readers.h"
#include "core/formats/recorded/reader.h"
#include "core/model/builder/builder.h"
#include "core/wire/chunks.h"

namespace tidemark {
namespace {

std::shared_ptr<const Recording> read(Input input, Progress& progress, bool allSteps = false) {
  try {
    const bool own = live::isTidemarkFile(input.peek(live::fileHeader().size()));
    const auto recording = std::make_shared<Recording>(
        buildRecording(own ? live::readRecorded(input, allSteps) : readByContent(input, allSteps), progress));
    recording->provenance = input.provenance();
    return recording;
  } catch (const std::bad_alloc&) {
    throw InputError("there is not enough memory to read it");
  }
}

}  // namespace

std::shared_ptr<const Recording> openRecording(const std::filesystem::path& path, Progress& progress,
                                               bool allSteps) {
  try {
    return read(Input(path, progress), progress, allSteps);
  } catch (const InputError& error) {
    throw RecordingError(fmt::format("Cannot open {}: ", path == "-" ? "standard input" : path.string()),
                         error.what());
  }
}

std::shared_ptr<const Recording> parseRecording(std::string_view bytes, Progress& progress) {
  return read(Input(bytes, progress), progress);
}

}  // namespace tidemark
