#include "core/formats/text/json_reader.h"
#include "tests/fuzz/fuzz.h"

void tidemark::fuzz::feed(std::string_view bytes, Progress& progress) {
  Input input(bytes, progress);
  use(readJson(input).value_or(Trace()), progress);
}
