#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/analysis/filter.h"
#include "core/analysis/source.h"
#include "core/base/progress.h"

namespace tidemark {

enum ExitStatus : std::uint8_t { Success = 0, Unusable = 2 };

/// A file, or the embedded sample.
struct Origin {
  std::string path;
  bool sample = false;

  bool empty() const { return path.empty() && !sample; }
  std::shared_ptr<const Recording> open(Progress& progress) const;
};

/// The command line of both `tidemark` and `tidemark-gui`.
struct Arguments {
  enum class Command : std::uint8_t { Window, Summary };

  Command command = Command::Window;
  Origin origin;
  std::string device;
  Filter filter;
  Hints hints;
  bool json = false;
  std::string screenshot;
  std::string tab;
};

/// Prints help or an error itself, and then returns the status to exit with.
std::variant<Arguments, ExitStatus> parseArguments(int argc, char** argv);

/// Prints a message that may quote a recording.
void printError(std::string_view message);

}  // namespace tidemark
