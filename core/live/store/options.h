#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "core/channel/channel.h"
#include "core/model/recording.h"

namespace tidemark::live {

/// Both ends are included.
struct StepWindow {
  std::uint64_t first = 0;
  std::uint64_t last = ~std::uint64_t{0};
};

/// Reads "100:102", "100:", ":5" or "7". Throws InputError.
StepWindow parseStepWindow(const std::string& text);

constexpr Bytes kDefaultMaxSize = 128 * kMiB;
constexpr Bytes kLeastMaxSize = kMiB;

struct RecordingOptions {
  /// "-" is standard output.
  std::filesystem::path output;
  Request::Stacks stacks = Request::Stacks::ByLanguage;
  StepWindow steps;
  /// Empty for all.
  std::set<int> ranks;
  bool logPeaks = false;
  /// For each file. With none, kDefaultMaxSize, or less on a disk that is nearly full.
  std::optional<Bytes> maxSize;
  /// 0 for no reports.
  std::uint64_t reportEvery = 0;

  /// Any thread may call these.
  std::function<void(std::string_view)> tell = [](std::string_view) {};
  std::function<void(const std::filesystem::path&)> started = [](const std::filesystem::path&) {};
  /// Needed for `reportEvery`.
  std::function<void(const std::shared_ptr<const Recording>&, const std::filesystem::path&)> writeReport;
};

/// A name from the date and time, or from the Slurm job, which all its nodes share.
std::filesystem::path defaultOutput();
/// Throws InputError if nothing could be written there.
void checkRecordingOutput(const std::filesystem::path& output);

}  // namespace tidemark::live
