#include "core/formats/json/json_stream.h"

#include <fmt/format.h>

#include <cmath>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

constexpr std::size_t kBatch = 128 * kKiB;  // with simdjson's tape, it stays in the processor's cache
constexpr std::size_t kNone = std::string_view::npos;

std::size_t tokenBefore(std::string_view text, std::size_t at) {
  return at == 0 || at == kNone ? kNone : text.find_last_not_of(kJsonSpace, at - 1);
}

/// The comma before the last element in `text` that starts as the first does. That is a guess, but if it
/// lies inside an element, the batch does not parse.
std::size_t guessLastComma(std::string_view text) {
  const char open = text[0];
  if (open != '{' && open != '[') return text.rfind(',');
  std::string_view start = text.substr(0, 1);
  if (open == '{') {
    const std::size_t quote = text.find('"');
    if (quote == kNone) return kNone;
    start = text.substr(quote, std::min<std::size_t>(text.find('"', quote + 1) - quote + 1, 32));
  }
  for (std::size_t at = text.rfind(start); at != kNone && at > 0; at = text.rfind(start, at - 1)) {
    const std::size_t bracket = open == '{' ? tokenBefore(text, at) : at;
    const std::size_t comma = tokenBefore(text, bracket);
    if (comma != kNone && text[comma] == ',' && text[bracket] == open) return comma;
  }
  return kNone;
}

}  // namespace

char JsonStream::next() {
  for (std::string_view text; !(text = input.peek(1)).empty();) {
    const std::size_t at = text.find_first_not_of(kJsonSpace);
    input.skip(std::min(at, text.size()));
    if (at != kNone) return text[at];
  }
  return 0;
}

bool JsonStream::accept(char token) {
  if (next() != token) return false;
  input.skip(1);
  return true;
}

std::optional<std::string> JsonStream::key() {
  constexpr std::size_t kLongestKey = 4096;
  accept(',');
  if (accept('}')) return std::nullopt;
  const bool quoted = accept('"');
  const std::string_view text = input.peek(kLongestKey).substr(0, kLongestKey);
  if (const std::size_t length = text.find('"'); quoted && length != kNone) {
    std::string key(text.substr(0, length));
    input.skip(length + 1);
    if (accept(':')) return key;
  } else if (quoted) {
    input.skip(text.size());
  }
  if (next() == 0) {
    cutShort = true;
  } else {
    skipValue();
  }
  return std::nullopt;
}

std::optional<JsonValue> JsonStream::parseScratch() {
  scratch_.reserve(scratch_.size() + simdjson::SIMDJSON_PADDING);
  if (parser_.capacity() == 0 && parser_.allocate(kBatch, limits::kNesting + 2)) throw std::bad_alloc();
  JsonValue parsed;
  const simdjson::error_code error = parser_.parse(scratch_.data(), scratch_.size(), false).get(parsed);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error ? std::nullopt : std::optional(parsed);
}

void JsonStream::skipValue() {
  if (skipped++ == 0) firstDamage_ = input.position();
}

std::optional<JsonValue> JsonStream::value(JsonParent parent) {
  using enum JsonRepair::Outcome;
  for (std::size_t wanted = 4096;;) {
    const std::string_view text = input.peek(wanted);
    const JsonRepair repair = repairJson(text, parent, scratch_);
    if (repair.outcome == Unfinished && text.size() >= wanted) {
      limits::check(text.size(), limits::kJsonValueBytes, "bytes in a JSON value");
      wanted = std::min(4 * text.size(), limits::kJsonValueBytes + 1);
      continue;
    }
    const bool whole = repair.outcome == Whole && repair.length > 0;
    input.skip(std::min(std::max<std::size_t>(repair.length, 1), text.size()));
    if (const auto parsed = whole ? parseScratch() : std::nullopt) return parsed;
    if (repair.outcome == Unfinished) {
      cutShort = true;
    } else {
      skipValue();
      if (!whole && parent == JsonParent::Array) findNextObject();
    }
    return std::nullopt;
  }
}

void JsonStream::findNextObject() {
  while (input.skipPast("}")) {
    if (accept(',') && next() == '{') return;
  }
}

bool JsonStream::readBatch(const std::function<void(JsonValue)>& visit) {
  const std::string_view text = input.peek(kBatch).substr(0, kBatch);
  const std::size_t comma = guessLastComma(text);
  if (comma == kNone) return false;
  scratch_.assign("[").append(text.substr(0, comma)).append("]");
  const std::optional<JsonValue> batch = parseScratch();
  if (!batch) return false;
  input.skip(comma);
  for (const JsonValue element : simdjson::dom::array(*batch)) visit(element);
  return true;
}

void JsonStream::forEachElement(const std::function<void(JsonValue)>& visit) {
  for (std::uint64_t oneByOneUntil = 0; !accept(']');) {
    if (accept(',')) continue;
    if (next() == 0) {
      cutShort = true;
      return;
    }
    if (input.position() >= oneByOneUntil) {
      if (readBatch(visit)) continue;
      oneByOneUntil = input.position() + kBatch;
    }
    if (const auto element = value(JsonParent::Array)) visit(*element);
  }
}

void JsonStream::refuseIfDamaged() const {
  if (skipped > 0) throw InputError(fmt::format("its JSON is damaged near byte {}", firstDamage_));
}

std::optional<std::int64_t> integerOf(JsonValue value) {
  switch (value.type()) {
    case simdjson::dom::element_type::INT64: return value.get_int64().value_unsafe();
    case simdjson::dom::element_type::UINT64: return value.get_uint64().value_unsafe();
    case simdjson::dom::element_type::DOUBLE: {
      const double real = value.get_double().value_unsafe();
      return std::abs(real) < 0x1p63 ? std::optional(static_cast<std::int64_t>(real)) : std::nullopt;
    }
    default: return wholeNumber<std::int64_t>(textOf(value));
  }
}

std::string_view textOf(JsonValue value) {
  std::string_view text;
  if (value.get(text)) return {};
  limits::check(text.size(), limits::kStringBytes, "bytes in a string");
  return text;
}

}  // namespace tidemark
