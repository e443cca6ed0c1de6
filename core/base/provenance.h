#pragma once

#include <cstdint>

namespace tidemark {

/// The file that a recording was read from, as far as that limits what may be made of it.
struct Provenance {
  /// Both are 0 if there is no file.
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  /// Who may read it, besides its owner.
  bool groupMayRead = false;
  bool othersMayRead = false;
};

}  // namespace tidemark
