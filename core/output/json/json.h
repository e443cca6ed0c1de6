#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace tidemark {

using Json = nlohmann::ordered_json;

template <class T>
Json orNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// On one line, and as ASCII, so that nothing in it can steer a terminal.
std::string compactJson(const Json& value);
/// The same, indented, as a command prints it.
std::string dumpJson(const Json& value);

}  // namespace tidemark
