#pragma once

#include <simdjson.h>

#include <optional>

#include "core/formats/io/input.h"
#include "core/formats/json/json_repair.h"

namespace tidemark {

/// Valid until the stream that gave it reads on.
using JsonValue = simdjson::dom::element;

/// Reads JSON of any length in bounded memory. The caller walks the outer levels; long arrays go to
/// simdjson in batches, and only a batch that it rejects is repaired.
class JsonStream {
 public:
  explicit JsonStream(Input& input) : input(input) {}

  /// The first character of the next token; 0 at the end.
  char next();
  /// Reads past the next token if it is `token`.
  bool accept(char token);
  /// Within an object: reads past the next key and its colon, or else past the end of the object.
  std::optional<std::string> key();
  /// Empty if it is beyond repair, or the input ends in it.
  std::optional<JsonValue> value(JsonParent parent);
  /// Within an array: visits the elements that are left, and reads past its end.
  void forEachElement(const std::function<void(JsonValue)>& visit);

  /// For formats that cannot do without a value.
  void refuseIfDamaged() const;

  Input& input;
  bool cutShort = false;
  /// Values that were beyond repair.
  std::int64_t skipped = 0;

 private:
  bool readBatch(const std::function<void(JsonValue)>& visit);
  std::optional<JsonValue> parseScratch();
  void skipValue();
  void findNextObject();

  simdjson::dom::parser parser_;
  std::string scratch_;
  std::uint64_t firstDamage_ = 0;
};

/// Empty unless it is a number, or one in quotes. Above 2^63 it wraps, as addresses do in C++.
std::optional<std::int64_t> integerOf(JsonValue value);
/// Empty unless it is a string.
std::string_view textOf(JsonValue value);

}  // namespace tidemark
