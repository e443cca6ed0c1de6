#include "core/formats/recorded/reader.h"

#include "core/base/cancellation.h"
#include "core/base/errors.h"
#include "core/formats/recorded/chunk_joiner.h"
#include "core/formats/recorded/skimmer.h"

namespace tidemark::live {

Trace readRecorded(Input& input, bool allSteps) {
  ChunkSplitter splitter;
  ChunkJoiner joiner;
  // Up to some three million events are read whole.
  constexpr Bytes kReadWhole = 24 * kMiB;
  constexpr Bytes kNewestKept = 8 * kMiB;
  Skimmer skimmer(kReadWhole, kNewestKept);
  const auto visit = [&](ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
    allSteps ? joiner.add(role, header, chunk) : skimmer.add(role, header, chunk);
  };
  while (!splitter.damaged()) {
    const std::string_view bytes = input.peek(splitter.needed());
    if (bytes.size() < splitter.needed()) break;
    input.skip(splitter.split(bytes, visit));
  }
  if (skimmer.hasDropped()) skimmer.thin(Skimmer::kNoLimit, kNewestKept);
  for (const auto& [role, header, bytes] : skimmer.chunks()) {
    stopIfCancelled();
    joiner.add(role, header, *bytes);
  }
  if (joiner.empty())
    throw InputError(splitter.damaged() ? "its first chunk is damaged" : "it ends before its first chunk");
  Trace trace = joiner.finish();
  if (skimmer.hasDropped())
    trace.notes.add(
        Loss::Detail,
        "To open quickly, only some steps of this long recording were read. --all-steps reads the rest.");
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
