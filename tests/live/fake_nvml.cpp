// Stands in for NVML: one GPU, on which the process FAKE_NVML_PID holds 3 GiB.

#include <cstdlib>

struct Usage {
  unsigned pid;
  unsigned long long bytes;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int nvmlInit_v2() {
  return 0;
}

extern "C" int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** /*device*/) {
  return index == 0 ? 0 : 2;
}

extern "C" int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, Usage* usages) {
  const char* pid = std::getenv("FAKE_NVML_PID");
  *count = 1;
  *usages = {static_cast<unsigned>(std::strtoul(pid ? pid : "0", nullptr, 10)), 3ULL << 30};
  return 0;
}
// NOLINTEND(readability-identifier-naming)
