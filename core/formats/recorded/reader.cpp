#include "core/formats/recorded/reader.h"

#include "core/base/errors.h"
#include "core/formats/recorded/chunk_joiner.h"

namespace tidemark::live {

Trace readRecorded(Input& input) {
  ChunkSplitter splitter;
  ChunkJoiner joiner;
  const auto visit = [&](ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
    joiner.add(role, header.sequence, chunk);
  };
  while (!splitter.damaged()) {
    const std::string_view bytes = input.peek(splitter.needed());
    if (bytes.size() < splitter.needed()) break;
    input.skip(splitter.split(bytes, visit));
  }
  if (joiner.empty())
    throw InputError(splitter.damaged() ? "its first chunk is damaged" : "it ends before its first chunk");
  Trace trace = joiner.finish();
  if (joiner.startsLate())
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
