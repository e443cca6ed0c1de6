#include "core/live/store/options.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <regex>

#include "core/base/errors.h"
#include "core/files/output_file.h"

namespace tidemark::live {

StepWindow parseStepWindow(const std::string& text) {
  std::smatch parts;
  StepWindow window;
  if (!text.empty() && std::regex_match(text, parts, std::regex(R"((\d{0,18})(:(\d{0,18}))?)"))) {
    if (parts.length(1) > 0) window.first = std::stoull(parts[1]);
    if (parts.length(3) > 0) window.last = std::stoull(parts[3]);
    if (!parts[2].matched) window.last = window.first;
    if (window.first <= window.last) return window;
  }
  throw InputError(
      fmt::format("--steps {} is not a range such as 100:102, with the first step before the last.", text));
}

std::filesystem::path defaultOutput() {
  const char* job = std::getenv("SLURM_JOB_ID");
  const char* step = std::getenv("SLURM_STEP_ID");
  if (job && step) return fmt::format("tidemark-job{}.{}.tidemark", job, step);
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const std::string stem = fmt::format("tidemark-{:%Y%m%d-%H%M%S}", local);
  return std::filesystem::exists(stem + ".tidemark") ? fmt::format("{}-{}.tidemark", stem, getpid())
                                                     : stem + ".tidemark";
}

void checkRecordingOutput(const std::filesystem::path& output) {
  if (output == "-" && isatty(STDOUT_FILENO))
    throw InputError("-o - writes a recording to standard output; pipe it into 'tidemark -'.");
  checkOutput({output, Output::Kind::Recording});
}

}  // namespace tidemark::live
