#include "core/formats/recorded/reader.h"

#include "core/base/errors.h"
#include "core/formats/recorded/assembler.h"

namespace tidemark::live {

Trace readRecorded(Input& input) {
  ChunkSplitter splitter;
  std::optional<Assembler> assembler;
  bool dropped = false;
  const auto visit = [&](ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
    if (role == ChunkSplitter::Role::Start) {
      assembler.emplace();
      dropped = header.sequence > 0;
    }
    if (role != ChunkSplitter::Role::Checkpoint) assembler->addChunk(chunk);
  };
  while (!splitter.damaged()) {
    const std::string_view bytes = input.peek(splitter.needed());
    if (bytes.size() < splitter.needed()) break;
    input.skip(splitter.split(bytes, visit));
  }
  if (!assembler)
    throw InputError(splitter.damaged() ? "its first chunk is damaged" : "it ends before its first chunk");
  Trace trace = assembler->finish();
  if (dropped)
    trace.notes.add(
        Loss::Start,
        "This is the newest part of a longer recording, and peaks cover only that part. --max-size keeps "
        "more.");
  if (splitter.damaged()) {
    trace.notes.add(Loss::Events, "The file is damaged, and only what comes before the damage is shown.");
  } else if (!splitter.ended()) {
    trace.notes.add(
        Loss::Events,
        "The file has no end: it is still being written, was cut short, or its recorder was killed.");
  }
  return trace;
}

}  // namespace tidemark::live
