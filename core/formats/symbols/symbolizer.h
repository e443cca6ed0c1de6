#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/model/types.h"

namespace tidemark {

struct NativeFrame {
  /// Demangled.
  std::string function;
  /// Empty without debug information.
  std::string file;
  int line = 0;
};

/// A part of a binary that the loader maps, relative to the load bias.
struct LoadSegment {
  Address address = 0;
  std::uint64_t size = 0;

  bool operator==(const LoadSegment&) const = default;
};

/// Names code addresses from the ELF files on this machine, and from their debug files under
/// /usr/lib/debug/.build-id. It never uses the network. One thread at a time may use it.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  /// The function at `address`, after those inlined into it there: innermost first. Empty if the binary
  /// cannot be read or has no name for it, or in a build without libdw.
  /// `address` is relative to the load bias. For a return address, pass one less.
  std::vector<NativeFrame> resolve(const std::string& path, Address address);

  /// To check that a file is the one that was recorded. Empty if it cannot be read.
  std::vector<LoadSegment> loadSegments(const std::string& path);

 private:
  class Binary;
  Binary& binary(const std::string& path);

  std::map<std::string, std::unique_ptr<Binary>> binaries_;
};

}  // namespace tidemark
