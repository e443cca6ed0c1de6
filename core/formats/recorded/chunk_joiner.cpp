#include "core/formats/recorded/chunk_joiner.h"

namespace tidemark::live {

void ChunkJoiner::add(ChunkSplitter::Role role, std::uint32_t sequence, std::string_view chunk) {
  using enum ChunkSplitter::Role;
  if (!assembler_ || (role == Start && checkpoint_.empty())) {
    assembler_.emplace().addChunk(chunk);
    startsLate_ = sequence > 0;
  } else if (role == Start) {
    assembler_->addGap(checkpoint_, chunk);
  } else if (role == Events) {
    assembler_->addChunk(chunk);
  }
  checkpoint_ = role == Events ? "" : chunk;
}

Trace ChunkJoiner::finish() {
  if (startsLate_) assembler_->startsLate();
  return assembler_->finish();
}

}  // namespace tidemark::live
