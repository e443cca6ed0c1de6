#pragma once

#include "core/base/errors.h"
#include "core/formats/input.h"
#include "core/model/builder.h"

namespace tidemark::fuzz {

inline std::string_view asText(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Builds a recording from what `read(input)` makes of `bytes`. A refusal is as good as a result.
template <class Read>
int readAndBuild(std::string_view bytes, Read read) {
  Progress progress;
  try {
    Input input(bytes, progress);
    buildRecording(read(input), progress);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}

}  // namespace tidemark::fuzz
