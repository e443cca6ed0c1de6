#include "core/base/text.h"

#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>
#include <cmath>

#include "core/base/errors.h"

namespace tidemark {

std::string formatBytes(std::int64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; std::abs(value) >= 1023.95; ++unit) value /= 1024;
  const int decimals = unit >= 3 ? 2 : static_cast<int>(unit > 0);
  return fmt::format("{:.{}f} {}", value, decimals, kUnits.at(unit));
}

std::string formatChange(std::int64_t bytes) {
  return (bytes > 0 ? "+" : "") + formatBytes(bytes);
}

std::string formatCount(std::int64_t count) {
  return count < 0 ? "-" + formatCount(-count) : fmt::format("{}", fmt::group_digits(count));
}

std::string countOf(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatDuration(std::int64_t microseconds) {
  const auto value = static_cast<double>(microseconds);
  if (value < 1e3) return fmt::format("{} µs", microseconds);
  if (value < 1e6) return fmt::format("{:.1f} ms", value / 1e3);
  if (value < 600e6) return fmt::format("{:.2f} s", value / 1e6);
  return fmt::format("{:.1f} min", value / 60e6);
}

std::string formatShare(std::int64_t part, std::int64_t whole) {
  return fmt::format("{:.1f}%",
                     whole > 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(whole) : 0);
}

std::optional<double> decimalNumber(std::string_view text) {
  // Apple's libc++ has no std::from_chars for doubles.
  double number = 0;
  const bool parsed = boost::conversion::try_lexical_convert(text.data(), text.size(), number);
  return parsed && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::int64_t parseBytes(std::string_view text) {
  const auto refuse = [&] {
    return InputError(fmt::format("'{}' is not a size; write it like 512, 64KiB or 1.5GiB", text));
  };
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::optional<double> number = decimalNumber(digits);
  if (!number) throw refuse();
  double value = *number;

  std::string unit;
  for (const unsigned char letter : text.substr(digits.size())) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  if (!isOneOf(unit, {"", "b"})) {
    const auto power = std::string_view("kmgt").find(unit[0]);
    if (power == std::string_view::npos || !isOneOf(unit.substr(1), {"", "b", "ib"})) throw refuse();
    value = std::ldexp(value, 10 * static_cast<int>(power + 1));
  }
  if (value > 0x1p62) throw refuse();
  return std::llround(value);
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
    return std::string(text);
  const std::string quoted = fmt::format("{:?}", text);
  std::string plain;
  // Quotes and backslashes are harmless, and Windows paths read better without their escapes.
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '\\' || quoted[i + 1] == '"')) ++i;
    plain += quoted[i];
  }
  return plain;
}

std::string spreadsheetText(std::string_view text) {
  const std::string plain = printable(text);
  const std::size_t first = plain.find_first_not_of(" \"");
  return first != std::string::npos && contains("=+-@", plain.substr(first, 1)) ? "'" + plain : plain;
}

std::string withForwardSlashes(std::string_view path) {
  std::string result(path);
  std::ranges::replace(result, '\\', '/');
  return result;
}

std::string_view baseName(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

}  // namespace tidemark
