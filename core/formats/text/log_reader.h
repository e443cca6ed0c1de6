#pragma once

#include <optional>

#include "core/formats/io/input.h"
#include "core/model/trace.h"

namespace tidemark {

constexpr std::string_view kLogMarker = "Memory usage";

/// Reads the `Memory usage step=...` lines of a trainer's log. Empty if there is none.
std::optional<Trace> readLog(Input& input);

}  // namespace tidemark
