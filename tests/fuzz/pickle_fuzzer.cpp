#include "core/formats/pickle/reader.h"
#include "tests/fuzz/fuzz.h"

void tidemark::fuzz::feed(std::string_view bytes, Progress& progress) {
  Input input(bytes, progress);
  use(readPickled(input), progress);
}
