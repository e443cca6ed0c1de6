#pragma once

#include <string_view>

namespace tidemark {

/// A gzipped snapshot of twelve steps of a small GPT, with one leak.
std::string_view sampleRecording();
/// The files that it was recorded from, each after a line of "==> " and its path.
std::string_view sampleSource();

}  // namespace tidemark
