#include "core/live/options.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <fstream>
#include <regex>

#include "core/base/errors.h"
#include "core/formats/recorded/feed.h"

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

void checkOutput(const std::filesystem::path& output) {
  if (output == "-") {
    if (isatty(STDOUT_FILENO))
      throw InputError("-o - writes a recording to standard output; pipe it into 'tidemark -'.");
    return;
  }
  const std::filesystem::path folder = std::filesystem::absolute(output).parent_path();
  const auto refuse = [&](std::string_view reason) {
    throw InputError(fmt::format("Cannot write {}: {}.", output.string(), reason));
  };
  if (std::filesystem::is_directory(output)) refuse("it is a folder; name a file in it");
  if (std::filesystem::is_other(output)) return;
  if (faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) != 0)
    refuse(std::generic_category().message(errno));
  if (isBeingRecorded(output)) refuse("another recorder is writing it");
  if (!std::filesystem::is_regular_file(output)) return;
  std::string start(fileHeader().size(), '\0');
  if (std::ifstream(output).read(start.data(), std::ssize(start)).gcount() > 0 && !isTidemarkFile(start))
    refuse("it exists, and is not a recording");
}

}  // namespace tidemark::live
