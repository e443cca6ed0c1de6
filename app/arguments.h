#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/base/progress.h"
#include "core/files/open.h"
#include "core/query/excerpt.h"

namespace CLI {
class App;
}

namespace tidemark {

enum ExitStatus : std::uint8_t { Success = 0, CheckFailed = 1, Unusable = 2 };

/// A file, or the embedded sample.
struct Location {
  std::string path;
  bool sample = false;
  /// See openRecording().
  bool allSteps = false;

  bool empty() const { return path.empty() && !sample; }
  /// A range or a filter may name any step.
  void needsStepsOf(std::string_view text) { allSteps |= text.contains("step:"); }
  /// Without its folder.
  std::string title() const;
  /// Throws InputError, also if it is empty.
  std::shared_ptr<const Recording> open(Progress& progress) const;
};

/// What to read, and how to look at it.
struct Reading : Query {
  Location origin;
  /// Instead of `origin`: a folder, or more than one file.
  std::vector<std::filesystem::path> several;
};

/// Calls `read(reading)`, and again with its file as a folder if that turns out to hold several recordings.
template <std::derived_from<Reading> Request>
auto readAsFileOrFolder(Request request, auto read) {
  try {
    return read(request);
  } catch (const HoldsSeveral&) {
    if (!request.several.empty() || recordingsWithin(request.origin.path).empty()) throw;
    request.several = {std::exchange(request.origin.path, {})};
    return read(request);
  }
}

/// The command line that opens the window, which `tidemark` hands on to `tidemark-gui`.
struct Arguments : Reading {
  std::string screenshot;
  std::string tab;
};

/// --device, --filter, --own, --capacity and --all-steps.
void addQueryOptions(CLI::App& command, Reading& reading);
/// Those, FILE and --sample.
void addFileOptions(CLI::App& command, Reading& reading);
/// The same with any number of files and folders.
void addFilesOptions(CLI::App& command, Reading& reading);
void addWindowOptions(CLI::App& program, Arguments& arguments);

/// Parses the command line and returns the status of `run`. Prints help and errors itself.
int parseAndRun(CLI::App& program, int argc, char** argv, const std::function<int()>& run);

/// Prints a message that may quote a recording.
void printError(std::string_view message);

}  // namespace tidemark
