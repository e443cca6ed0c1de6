#pragma once

#include "core/formats/recorded/assembler.h"

namespace tidemark::live {

/// Hands a file's chunks to an assembler, across the gaps where events were dropped. Throws InputError.
class ChunkJoiner {
 public:
  void add(ChunkSplitter::Role role, std::uint32_t sequence, std::string_view chunk);
  bool empty() const { return !assembler_; }
  /// Whether the start of the recording is missing, and perhaps its peak.
  bool startsLate() const { return startsLate_; }
  Trace finish();

 private:
  std::optional<Assembler> assembler_;
  /// The last chunk, if that was a checkpoint.
  std::string checkpoint_;
  bool startsLate_ = false;
};

}  // namespace tidemark::live
