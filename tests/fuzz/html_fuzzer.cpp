#include "core/formats/html_reader.h"
#include "tests/fuzz/fuzz.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tidemark;
  return fuzz::readAndBuild(fuzz::asText(data, size), readHtml);
}
