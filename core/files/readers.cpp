#include "core/files/readers.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/io/archive_reader.h"
#include "core/formats/io/decoders.h"
#include "core/formats/json/json_repair.h"
#include "core/formats/memray/memray_reader.h"
#include "core/formats/pickle/reader.h"
#include "core/formats/text/html_reader.h"
#include "core/formats/text/json_reader.h"
#include "core/formats/text/log_reader.h"
#include "core/wire/chunks.h"

namespace tidemark {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHead = 64 * kKiB;
constexpr std::string_view kLz4Magic = "\x04\x22\x4d\x18";
constexpr std::string_view kUnknown =
    "it is not a memory snapshot, a profiler trace or timeline, a memray capture, or a log with "
    "'Memory usage step=' lines";

/// Empty if it may be text.
std::string whyUnreadable(std::string_view start) {
  if (start.empty()) return "the file is empty";
  if (start.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; run 'git lfs pull' to get the file";
  if (startsWithAny(start, {"\xc2\x80", "\xe2\x82\xac", "\xc3\x87\xe2\x99", "\xef\xbf\xbd"})) {
    return "it was saved as text, which destroys a pickle; copy it again as a binary file";
  }
  if (startsWithAny(start, {"(dp", "(lp", "}q", "]q"}))
    return "it uses pickle protocol 0 or 1; save it with protocol 2 or later";
  if (contains(start, "\0"sv) && !contains(start, kLogMarker)) return std::string(kUnknown);
  return {};
}

/// Logs start with brackets too: "[INFO]", "[2027-01-02]".
bool looksLikeJson(std::string_view text) {
  std::string tokens;
  for (const char letter : text) {
    if (!contains(kJsonSpace, {&letter, 1})) tokens += letter;
  }
  const bool numbers = tokens.starts_with("[[") &&
                       tokens.find_first_not_of("-0123456789.e+", 2) == tokens.find_first_of(",]", 2);
  return numbers || startsWithAny(tokens, {"{\"", "[{"}) || isOneOf(tokens, {"{", "["});
}

bool looksLikeHtml(std::string_view start) {
  return start.starts_with('<') && containsAny(start, {"<!", "<html", "<HTML", "<head", "<script"});
}

std::string_view headOfText(Input& input) {
  if (input.peek(3).starts_with("\xef\xbb\xbf")) input.skip(3);
  return input.peek(kHead).substr(0, kHead);
}

std::string_view firstWords(std::string_view head) {
  return head.substr(std::min(head.find_first_not_of(kJsonSpace), head.size()), 512);
}

Trace readText(Input& input) {
  const std::string_view head = headOfText(input);
  if (const std::string why = whyUnreadable(head.substr(0, 512)); !why.empty()) throw InputError(why);
  if (!contains(head, "max_memory_allocated=") || !contains(head, kLogMarker)) {
    const std::string_view start = firstWords(head);
    if (looksLikeHtml(start)) return readHtml(input);
    // A log may be one JSON object to a line.
    if (std::optional<Trace> trace = looksLikeJson(start) ? readJson(input) : std::nullopt)
      return std::move(*trace);
  }
  if (std::optional<Trace> trace = readLog(input)) return std::move(*trace);
  throw InputError(std::string(kUnknown));
}

}  // namespace

Trace readByContent(Input& input, bool allSteps) {
  const std::string_view start = input.peek(512);
  if (start.starts_with('\x80')) return readPickled(input);
  if (start.starts_with(kMemrayMagic)) return readMemray(input, allSteps);
  if (start.starts_with(kLz4Magic)) {
    Input unpacked = decodeLz4(input);
    if (unpacked.peek(kMemrayMagic.size()).starts_with(kMemrayMagic)) return readMemray(unpacked, allSteps);
    throw InputError("it is compressed with lz4, and is cut short or no memray capture; unpack it first");
  }
  // What Windows PowerShell's > writes.
  if (startsWithAny(start, {"\xff\xfe", "\xfe\xff"})) {
    Input text = decodeUtf16(input);
    return readText(text);
  }
  return readText(input);
}

bool mayBeRecording(Input& input) {
  const std::string_view head = headOfText(input);
  if (live::isTidemarkFile(head) || isCompressed(head) || isArchive(head) ||
      startsWithAny(head, {"\x80", kMemrayMagic, kLz4Magic, "\xff\xfe", "\xfe\xff"}))
    return true;
  if (const std::string why = whyUnreadable(head.substr(0, 512)); !why.empty()) return why != kUnknown;
  if (looksLikeHtml(firstWords(head))) return pageHoldsRecording(input);
  return looksLikeJson(firstWords(head)) || input.skipPast(kLogMarker);
}

}  // namespace tidemark
