#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tidemark {

/// "1.50 GiB", "4.0 MiB", "512 B".
std::string formatBytes(std::int64_t bytes);
/// "+4.0 MiB", "-512 B", "0 B".
std::string formatChange(std::int64_t bytes);
/// "1,234,567".
std::string formatCount(std::int64_t count);
/// "1 block", "1,200 blocks".
std::string countOf(std::int64_t count, std::string_view noun);
std::string formatDuration(std::int64_t microseconds);
/// "12.3%".
std::string formatShare(std::int64_t part, std::int64_t whole);

/// Reads "512", "1.5GiB" or "40G". Every unit is binary. Throws InputError.
std::int64_t parseBytes(std::string_view text);

/// Empty unless all of `text` is a number that fits.
template <std::integral Number>
std::optional<Number> wholeNumber(std::string_view text) {
  Number number = 0;
  const char* end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

/// Empty unless all of `text` is a finite number, such as "1.5".
std::optional<double> decimalNumber(std::string_view text);

/// Escapes whatever a terminal would obey rather than show, and bytes that are not UTF-8.
std::string printable(std::string_view text);

/// The same on one line, and with a leading apostrophe if a spreadsheet would run it as a formula.
std::string spreadsheetText(std::string_view text);

std::string withForwardSlashes(std::string_view path);
std::string_view baseName(std::string_view path);

inline bool contains(std::string_view text, std::string_view part) {
  return text.contains(part);
}

inline bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

inline bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

inline bool endsWithAny(std::string_view text, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::any_of(suffixes, [&](std::string_view suffix) { return text.ends_with(suffix); });
}

inline bool isOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

}  // namespace tidemark
