#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tidemark {

/// What trainers put in the names of their files and folders.
struct FileTags {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> epoch;
  std::optional<std::int64_t> step;
  /// It has a date or a Unix time.
  bool timed = false;
  /// The name without its numbers, which files of one kind share.
  std::string family;
  /// The name without its step and time, which the files that one process wrote in turn share.
  std::string writer;
};

/// `name` has forward slashes, and starts below the folder that was opened.
FileTags tagsOf(std::string_view name);

/// Orders "step9" before "step10".
bool naturallyBefore(std::string_view a, std::string_view b);

}  // namespace tidemark
