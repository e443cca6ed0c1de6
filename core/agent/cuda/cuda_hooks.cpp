#include "core/agent/cuda/cuda_hooks.h"

#include <typeinfo>

#include "core/agent/cuda/allocator.h"
#include "core/agent/cuda/cards.h"
#include "core/agent/cuda/malloc_async.h"
#include "core/agent/cuda/request.h"
#include "core/agent/holders/schedule.h"

namespace tidemark::agent {
namespace {

constexpr live::Note kLacksDevice{.urgent = true, .lacksDevice = true};

bool canTrace() {
  const CudaAllocator* allocator = CudaAllocator::get();
  return allocator && allocator->hasTrace() && TorchApi::get().mayBeKnown;
}

[[gnu::hot, gnu::flatten]] void* allocate(void* result, void* allocator, std::size_t bytes) {
  const std::uint64_t serial = recording() ? shared.serial.load() : 0;
  cudaRequest() = {.bytes = bytes};
  original<allocate>.load()(result, allocator, bytes);
  if (std::exchange(cudaRequest(), {}).seen || bytes == 0) return result;
  withRecorder([&](Recorder& recorder) {
    if (recorder.serial != serial) return;  // the hooks may not all have been in
    recorder.note(
        "The GPU's memory is not recorded: its allocator reports nothing, as when caching is turned off.",
        kLacksDevice);
  });
  return result;
}

/// A tracker that is attached before this sees nothing, and one that is attached later misses an OOM of the
/// very first request.
void init(void* allocator, int devices) {
  original<init>.load()(allocator, devices);
  joinCudaAllocator();
}

/// Before PyTorch 2.8 the trace does not say which pool a segment is for. But the allocator asks each open
/// pool's filter whether a request is its.
void beginPool(void* allocator, std::int8_t device, PoolId pool, std::function<bool(void*)>& filter) {
  filter = [pool, takes = std::move(filter)](void* stream) {
    const bool taken = takes(stream);
    if (taken) cudaRequest().pool = pool;
    return taken;
  };
  original<beginPool>.load()(allocator, device, pool, filter);
}

void recordOom(live::Field device, live::Field bytes) {
  if (std::exchange(cudaRequest().oomRecorded, true)) return;
  withRecorder([&](Recorder& recorder) { recorder.cuda.reportOom(device, bytes); });
}

void reportOom(std::int64_t bytes, std::size_t allocated, std::size_t reserved, TorchDevice device) {
  if (device.type == TorchDevice::kCuda) recordOom(device.code(), bytes);
  original<reportOom>.load()(bytes, allocated, reserved, device);
}

/// The allocator refuses some requests without a trace or a report: under throw_on_cudamalloc_oom, with the
/// cudaMallocAsync backend, and those of an absurd size.
void throwException(void* exception, const std::type_info* type, void (*destroy)(void*)) {
  if (std::string_view(type->name()).ends_with("16OutOfMemoryErrorE")) {
    recordOom(CudaAllocator::get()->currentDevice(), cudaRequest().bytes);
    cudaRequest() = {};
    searchAndWait(Occasion::OutOfMemory);
  }
  original<throwException>.load()(exception, type, destroy);
}

/// `text` is a std::string of either ABI, which starts with the address of its characters.
void recordSettings(const char* const* text) {
  withRecorder([&](Recorder& recorder) { recorder.ring.write(live::Settings{}, *text); });
}

void setSettings(const char* const* text) {
  original<setSettings>.load()(text);
  recordSettings(text);
}

void parseSettings(void* config, const char* const* text) {
  original<parseSettings>.load()(config, text);
  recordSettings(text);
}

[[gnu::hot, gnu::flatten]] void onTrace(const CudaAllocator::TraceEntry& entry) {
  // Most entries are about blocks, and looking up the thread's request is not free.
  const bool isOfBlock = fieldOf<TorchLayout::TraceAction>(&entry, 0) <= TorchLayout::FreeCompleted;
  withRecorder([&](Recorder& recorder) {
    if (recorder.cuda.trace(&entry, isOfBlock ? PoolId() : cudaRequest().pool))
      cudaRequest().oomRecorded = true;
  });
}

}  // namespace

void addCudaHooks(HookList& list) {
  list.add<reportOom>("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");
  const CudaAllocator* allocator = CudaAllocator::get();
  if (!allocator || allocator->backend == CudaAllocator::Backend::Unknown) return;
  const auto method = [](void** slot) { return Hook{.original = slot ? *slot : nullptr, .tableSlot = slot}; };
  list.add<allocate>(method(allocator->allocateSlot));
  list.add<throwException>(callsOfAllocator(list.libraries, "__cxa_throw"));
  if (allocator->backend == CudaAllocator::Backend::MallocAsync) return addMallocAsyncHooks(list);
  list.add<init>(method(allocator->initSlot));
  list.add<beginPool>(method(allocator->beginPoolSlot));
  for (const std::string text : {"ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "ERKSs"}) {
    list.add<setSettings>("_ZN3c104cuda20CUDACachingAllocator20setAllocatorSettings" + text);
    list.add<parseSettings>("_ZN3c1016CachingAllocator26AcceleratorAllocatorConfig9parseArgs" + text);
  }
}

void prepareForCuda(Recorder& recorder) {
  if (!canTrace()) return;
  recorder.cuda.expectTrace();
  // It says that it is initialized as soon as init() begins. One that began before the hooks were in must be
  // given time to end.
  const CudaAllocator& allocator = *CudaAllocator::get();
  if (allocator.initialized(allocator.self)) std::this_thread::sleep_for(std::chrono::milliseconds(30));
}

void joinCudaAllocator() {
  const CudaAllocator* allocator = CudaAllocator::get();
  if (!canTrace() || !allocator->initialized(allocator->self)) return;
  std::uint64_t serial = 0;
  withRecorder([&](Recorder& recorder) {
    if (recorder.cuda.beginJoining()) serial = recorder.serial;
  });
  if (serial == 0) return;
  static std::atomic<bool> attached = false;  // a tracker cannot be removed
  if (!attached.exchange(true)) allocator->attachTracker(allocator->self, onTrace);
  // Its size grows from release to release. Only PyTorch could destroy it, so its lists are leaked.
  alignas(std::max_align_t) std::array<char, TorchLayout::kLargestSnapshotInfo> info{};
  allocator->snapshot(info.data(), allocator->self, 0, 0, false);
  withRecorder([&](Recorder& recorder) {
    if (recorder.serial == serial) recorder.cuda.finishJoining(AllocatorSnapshot::read(info.data()));
  });
  describeCards();
}

void noteIfCudaIsUnrecordable() {
  if (!CudaAllocator::get() || CudaAllocator::get()->isRecordable()) return;
  withRecorder([](Recorder& recorder) {
    recorder.note("The GPU's memory is not recorded: the program has an allocator of its own for it.",
                  kLacksDevice);
  });
}

void reportAcceleratorUsage(TorchDevice device, const UsageReport& usage) {
  if (usage.change >= 0) {
    cudaRequest().seen = true;
    cudaRequest().pool = {};
  }
  if (usage.change == 0) return;
  withRecorder([&](Recorder& recorder) {
    if (device.type == TorchDevice::kCuda) return recorder.cuda.report(usage);
    recorder.note(
        "An accelerator other than CUDA (such as an NPU, XPU, MPS or an older ROCm) is in use, and its "
        "memory is not recorded. Take a snapshot with its _dump_snapshot instead.",
        kLacksDevice);
  });
  if (device.type == TorchDevice::kCuda) describeCards();
}

}  // namespace tidemark::agent
