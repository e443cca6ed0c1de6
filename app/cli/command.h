#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <map>

#include "app/arguments.h"

namespace tidemark {

/// A command of `tidemark`. Defining one at namespace scope adds it to the program.
struct Command {
  /// Returns the exit status. An InputError ends the program with its message and status 2.
  using Run = std::function<int()>;
  /// Adds the command's options, and returns what to do once they are parsed.
  using Define = Run (*)(CLI::App&);

  /// `rank` is its place in --help.
  Command(int rank, const char* name, const char* description, Define define)
      : name(name), description(description), define(define) {
    all().emplace(rank, this);
  }

  static std::multimap<int, const Command*>& all() {
    static std::multimap<int, const Command*> commands;
    return commands;
  }

  const char* name;
  const char* description;
  Define define;
};

/// Writes a result to standard output, and throws if that fails.
void printResult(std::string_view text);

/// Adds -o, which is required.
void addOutputOption(CLI::App& command, std::string& path);

void printSummary(const Reading& reading, bool json);

}  // namespace tidemark
