#include "core/agent/entry_points.h"

#include "core/agent/control.h"
#include "core/agent/cuda/cuda_hooks.h"
#include "core/agent/holders/schedule.h"
#include "core/agent/rank.h"

// exports.map lists these too.
#define ALLOC_CPU "_ZN3c109alloc_cpuEm"
#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define START_CUDA "_ZN3c104cuda28device_count_ensure_non_zeroEv"
#define MAKE_PROCESS_GROUP "_ZN4c10d7BackendC2Eii"

namespace tidemark::agent {

[[gnu::visibility("default")]] void* allocCpu(std::size_t bytes) asm(ALLOC_CPU);
[[gnu::visibility("default")]] void reportUsage(void* address, std::int64_t change, std::size_t allocated,
                                                std::size_t reserved, TorchDevice device) asm(REPORT_USAGE);
/// PyTorch calls this just before it starts the CUDA allocator.
[[gnu::visibility("default")]] std::int8_t startCuda() asm(START_CUDA);
[[gnu::visibility("default")]] void makeProcessGroup(void* group, int rank, int size) asm(MAKE_PROCESS_GROUP);

namespace {

template <auto kReplacement>
auto originalOf(const char* symbol) {
  if (!original<kReplacement>)
    original<kReplacement> = reinterpret_cast<decltype(kReplacement)>(Libraries().find(symbol));
  return original<kReplacement>.load();
}

}  // namespace

[[gnu::hot, gnu::flatten]] void* allocCpu(std::size_t bytes) {
  const auto allocate = originalOf<allocCpu>(ALLOC_CPU);
  startIfLaunched();
  void* address = nullptr;
  const Finally record{[&] {
    if (bytes == 0) return;
    withRecorder([&](Recorder& recorder) {
      if (!address) return recorder.ring.write(live::Oom{live::kCpu, bytes, recorder.currentStack()});
      recorder.ring.write(recorder.describeAllocation(live::kCpu, numberOf(address), bytes));
    });
    if (!address) searchAndWait(Occasion::OutOfMemory);
  }};
  const HeapHooksPause pause;
  return address = allocate(bytes);
}

[[gnu::hot, gnu::flatten]] void reportUsage(void* address, std::int64_t change, std::size_t allocated,
                                            std::size_t reserved, TorchDevice device) {
  const auto report = originalOf<reportUsage>(REPORT_USAGE);
  startIfLaunched();
  if (device.type != TorchDevice::kCpu) {
    reportAcceleratorUsage(device, {device.code(), numberOf(address), change, allocated, reserved});
  } else {
    // Shared memory; with the profiler on, also blocks that the collector already has.
    withRecorder([&](Recorder& recorder) {
      if (change <= 0) return recorder.free(live::kCpu, numberOf(address));
      recorder.ring.write(recorder.describeAllocation(live::kCpu, numberOf(address), change));
    });
  }
  report(address, change, allocated, reserved, device);
}

std::int8_t startCuda() {
  const std::int8_t devices = originalOf<startCuda>(START_CUDA)();
  startIfLaunched();
  noteIfCudaIsUnrecordable();
  return devices;
}

void makeProcessGroup(void* group, int rank, int size) {
  originalOf<makeProcessGroup>(MAKE_PROCESS_GROUP)(group, rank, size);
  noticeProcessGroup(rank, size);
}

void addEntryPointHooks(HookList& list) {
  list.add<allocCpu>(ALLOC_CPU);
  list.add<reportUsage>(REPORT_USAGE);
  list.add<startCuda>(START_CUDA);
}

}  // namespace tidemark::agent
