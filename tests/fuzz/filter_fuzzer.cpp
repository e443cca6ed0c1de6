#include "core/files/open.h"
#include "tests/fuzz/fuzz.h"

/// Also the other small languages of the command line.
void tidemark::fuzz::feed(std::string_view bytes, Progress& progress) {
  static const auto kRecording = openRecording(TEST_DATA "/snapshots/oom_fragmented.pickle", progress);
  const std::size_t lineEnd = std::min(bytes.find('\n'), bytes.size());
  const auto view = chosenView(kRecording, {.filter = Filter(bytes.substr(0, lineEnd))});
  const Summary summary = summarize(view);
  summaryText(*kRecording, {&summary, 1});
  const std::string_view rest = bytes.substr(std::min(lineEnd + 1, bytes.size()));
  if (rest.starts_with("conf ")) {
    predict(view->source, {std::string(rest.substr(5))});
  } else {
    excerptOf(view, rest).describe();
  }
}
