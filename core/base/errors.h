#pragma once

#include <stdexcept>

namespace tidemark {

/// A file or argument that cannot be used. The message is for the user and names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tidemark
