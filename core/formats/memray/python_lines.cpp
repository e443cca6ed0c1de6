#include "core/formats/memray/python_lines.h"

#include <algorithm>

namespace tidemark {
namespace {

/// From Python 3.11: entries that each start with a byte whose top bit is set. Returns a line offset.
std::int64_t fromLocations(std::string_view table, std::int64_t unit) {
  enum Form : std::uint8_t { NextLines = 10, NoColumns = 13, Long = 14 };
  const auto byteAt = [&](std::size_t at) -> std::uint8_t { return at < table.size() ? table[at] : 0; };
  std::int64_t line = 0;
  for (std::size_t at = 0; at < table.size() && unit >= 0; ++at) {
    if (byteAt(at) < 0x80) continue;
    const int form = (byteAt(at) >> 3) & 15;
    if (form == NoColumns || form == Long) {
      std::int64_t number = 0;
      for (std::size_t digit = 0; digit < 5; ++digit) {
        number |= std::int64_t{byteAt(at + 1 + digit) & 63} << (6 * digit);
        if ((byteAt(at + 1 + digit) & 64) == 0) break;
      }
      line += (number & 1) != 0 ? -(number >> 1) : number >> 1;
    } else if (form >= NextLines && form < NoColumns) {
      line += form - NextLines;
    }
    unit -= (byteAt(at) & 7) + 1;
  }
  return line;
}

/// Before: pairs of a step in bytes and a step in lines. In 3.10 the first is how far the new line reaches,
/// and before that, where it starts.
std::int64_t fromPairs(std::string_view table, std::int64_t offset, bool givesLengths) {
  std::int64_t line = 0;
  for (std::size_t at = 0; at + 1 < table.size() && offset >= 0; at += 2) {
    offset -= static_cast<std::uint8_t>(table[at]);
    const auto step = static_cast<std::int8_t>(table[at + 1]);
    if (givesLengths ? step != INT8_MIN : offset >= 0) line += step;
  }
  return line;
}

}  // namespace

int pythonLine(std::uint32_t pythonVersion, std::string_view table, int firstLine, std::int64_t offset) {
  if (table.empty() || offset < 0 || offset > INT32_MAX) return 0;
  const std::uint32_t release = pythonVersion >> 16;
  const std::int64_t line = release >= 0x030b   ? fromLocations(table, offset / 2)
                            : release == 0x030a ? fromPairs(table, 2 * offset, true)
                                                : fromPairs(table, offset, false);
  return static_cast<int>(std::clamp<std::int64_t>(firstLine + line, 0, INT32_MAX));
}

}  // namespace tidemark
