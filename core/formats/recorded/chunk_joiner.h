#pragma once

#include "core/formats/recorded/assembler.h"

namespace tidemark::live {

/// Hands a file's chunks to an assembler, across the gaps where events were dropped. Throws InputError.
class ChunkJoiner {
 public:
  void add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk);
  bool empty() const { return !assembler_; }
  /// Whether the start of the recording is missing, and perhaps its peak.
  bool startsLate() const { return startsLate_; }
  Trace finish();

 private:
  std::optional<Assembler> assembler_;
  /// The states of the checkpoints since the last events. There is a gap between each and the next.
  std::vector<std::string> states_;
  /// Of the first of them, if the recording is to start anew there.
  std::optional<std::uint32_t> startingSequence_;
  bool startsLate_ = false;
};

}  // namespace tidemark::live
