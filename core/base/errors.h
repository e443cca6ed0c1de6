#pragma once

#include <stdexcept>
#include <string>

namespace tidemark {

/// A file or argument that cannot be used. The message is for the user and names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A recording that cannot be shown. A list of files, which names each one itself, shows the cause alone.
struct RecordingError : InputError {
  /// `lead` goes before the cause, as in "Cannot open run.pickle: ". The cause has no full stop.
  RecordingError(const std::string& lead, const std::string& cause)
      : InputError(lead + cause + "."), cause(cause) {}

  std::runtime_error cause;  // unlike a string, it can be copied without throwing
};

/// States something that later code relies on. A failure is a bug in Tidemark, whatever the input was.
inline void checkInvariant(bool holds, const char* statement) {
  if (!holds) [[unlikely]]
    throw std::logic_error(std::string("Internal error: it should hold that ") + statement + ".");
}

/// For a file in which one recording is followed by another.
[[noreturn]] inline void refuseSeveralRecordings() {
  throw InputError(
      "it holds more than one recording, one appended to another, and either could be meant; save each in a "
      "file of its own");
}

}  // namespace tidemark
