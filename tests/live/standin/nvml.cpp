// NVML, which the collector asks from another process. It lists what memory.cpp wrote into
// STANDIN_USAGE_FOLDER; without that folder it knows no process, as in a container.

#include <filesystem>
#include <fstream>
#include <utility>

#include "tests/live/standin/machine.h"

namespace standin {
namespace {

struct Usage {
  unsigned process = 0;
  std::uint64_t bytes = 0;
  std::array<unsigned, 2> instances{};
};

/// What a CUDA context takes, outside any allocator.
constexpr std::uint64_t kContextBytes = 500 * kMiB;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

Status nvmlInit_v2() {
  return Success;
}

/// A card's handle is its place on the bus.
Status nvmlDeviceGetHandleByPciBusId_v2(const char* address, std::uintptr_t* card) {
  *card = std::strtoul(std::strchr(address, ':') + 1, nullptr, 16);
  return Success;
}

Status nvmlDeviceGetComputeRunningProcesses_v3(std::uintptr_t card, unsigned* count, Usage* usages) {
  const unsigned room = std::exchange(*count, 0);
  const char* folder = std::getenv("STANDIN_USAGE_FOLDER");
  if (!folder) return Success;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string process = entry.path().extension();
    std::uint64_t bytes = 0;
    if (*count < room && entry.path().stem() == std::to_string(card) && !process.ends_with('~') &&
        std::ifstream(entry.path()) >> bytes)
      usages[(*count)++] = {static_cast<unsigned>(std::stoul(process.substr(1))), kContextBytes + bytes};
  }
  return Success;
}

/// PyTorch asks this one when it words an OOM.
Status nvmlDeviceGetComputeRunningProcesses(std::uintptr_t /*card*/, unsigned* count) {
  *count = 0;
  return Success;
}

Status nvmlDeviceGetCount_v2(int* count) {
  *count = cardCount();
  return Success;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace standin
