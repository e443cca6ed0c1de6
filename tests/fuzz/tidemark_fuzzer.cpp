#include "core/formats/recorded/reader.h"
#include "core/wire/chunks.h"
#include "tests/fuzz/fuzz.h"

/// No mutation gets past a checksum, so what is not a whole file is taken for the records of one chunk.
void tidemark::fuzz::feed(std::string_view bytes, Progress& progress) {
  std::string file(bytes);
  if (!live::isTidemarkFile(bytes))
    file = live::fileHeader() + live::packChunk({.flags = live::ChunkHeader::Checkpoint}, bytes);
  Input input(std::string_view(file), progress);
  use(live::readRecorded(input, false), progress);
}
