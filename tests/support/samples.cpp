#include "tests/support/samples.h"

#include "core/files/open.h"
#include "core/query/query.h"

namespace tidemark::test {

std::filesystem::path dataPath(std::string_view name) {
  return std::filesystem::path(TEST_DATA) / name;
}

std::shared_ptr<const Recording> openData(std::string_view name) {
  Progress progress;
  return openRecording(dataPath(name), progress);
}

std::shared_ptr<const View> viewOf(const std::shared_ptr<const Recording>& recording,
                                   std::string_view filter) {
  return std::make_shared<View>(std::make_shared<Source>(recording, busiestDevice(*recording)),
                                Filter(filter));
}

}  // namespace tidemark::test
