#pragma once

#include "core/base/errors.h"
#include "core/model/limits.h"
#include "core/wire/records.h"

/// Checks of what a file's records say. They throw InputError.
namespace tidemark::live {

inline void require(bool holds) {
  if (!holds) throw InputError("its records are malformed");
}

inline Bytes bytesOf(Field bytes) {
  limits::check(bytes, limits::kBlockBytes, "bytes in one block");
  return static_cast<Bytes>(bytes);
}

}  // namespace tidemark::live
