#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tidemark {

constexpr std::string_view kJsonSpace = " \t\r\n";

/// What holds a value, which says what can follow it.
enum class JsonParent : std::uint8_t { Object, Array };

struct JsonRepair {
  enum class Outcome : std::uint8_t { Whole, Unfinished, Broken };

  Outcome outcome = Outcome::Whole;
  /// How much of the text was read.
  std::size_t length = 0;
};

/// Rewrites the value that `text` starts with into `repaired`, mending what the profiler is known to write:
/// raw quotes, backslashes and control characters in strings, bytes that are not UTF-8, and bare words or
/// nothing for a value, which become null. Valid JSON keeps its meaning.
JsonRepair repairJson(std::string_view text, JsonParent parent, std::string& repaired);

}  // namespace tidemark
