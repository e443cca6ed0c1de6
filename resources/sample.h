#pragma once

#include <string_view>

namespace tidemark {

/// A gzipped snapshot of twelve steps of a small GPT, with one leak.
std::string_view sampleRecording();

}  // namespace tidemark
