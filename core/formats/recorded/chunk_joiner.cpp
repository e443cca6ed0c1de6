#include "core/formats/recorded/chunk_joiner.h"

#include <ranges>

#include "core/formats/recorded/require.h"

namespace tidemark::live {

void ChunkJoiner::add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
  using enum ChunkSplitter::Role;
  if (role == Events) {
    require(assembler_ && !startingSequence_ && states_.size() < 2);
    states_.clear();
    return assembler_->addChunk(chunk);
  }
  if (role != Definitions) {
    if (states_.empty() && (role == Start || !assembler_)) startingSequence_ = header.sequence;
    // A file that is followed is read again when it is thinned, so a chunk may come twice.
    if (states_.empty() || headerOf(states_.back()).sequence != header.sequence) states_.emplace_back(chunk);
    if (header.flags & ChunkHeader::OnlyState) return;
  }
  // In format 1, a checkpoint is one chunk.
  if (startingSequence_) assembler_.emplace();
  if (role == Definitions && (startingSequence_ || states_.size() > 1)) assembler_->addDefinitions(chunk);
  if (startingSequence_) {
    assembler_->addChunk(states_.front());
    startsLate_ = *std::exchange(startingSequence_, std::nullopt) > 0;
  }
  for (const auto& [earlier, later] : states_ | std::views::pairwise) assembler_->addGap(earlier, later);
  states_.clear();
}

Trace ChunkJoiner::finish() {
  if (startsLate_) assembler_->startsLate();
  return assembler_->finish();
}

}  // namespace tidemark::live
