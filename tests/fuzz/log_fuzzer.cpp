#include "core/formats/text/log_reader.h"
#include "tests/fuzz/fuzz.h"

void tidemark::fuzz::feed(std::string_view bytes, Progress& progress) {
  Input input(bytes, progress);
  use(readLog(input).value_or(Trace()), progress);
}
