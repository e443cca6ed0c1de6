#include "core/agent/cuda/malloc_async.h"

#include "core/agent/cuda/allocator.h"
#include "core/agent/cuda/cards.h"
#include "core/agent/cuda/request.h"
#include "core/agent/recorder/recorder.h"

// The allocator makes all of these calls under one lock, so they are recorded in their order.
namespace tidemark::agent {
namespace {

struct Runtime {
  int (*defaultPool)(void**, int);
  int (*poolAttribute)(void*, int, std::uint64_t*);
  int (*exchangeCaptureMode)(int*);
} runtime;

/// The totals of the current device's pool.
UsageReport measurePool() {
  constexpr int kReservedNow = 5, kUsedNow = 7;
  UsageReport usage{CudaAllocator::get()->currentDevice()};
  // While a graph is being captured, a call that is not on the driver's list of safe ones would spoil it.
  int relaxed = 2;
  runtime.exchangeCaptureMode(&relaxed);
  if (void* pool = nullptr; runtime.defaultPool(&pool, static_cast<int>(usage.device) - 1) == 0) {
    runtime.poolAttribute(pool, kUsedNow, &usage.allocated);
    runtime.poolAttribute(pool, kReservedNow, &usage.reserved);
  }
  runtime.exchangeCaptureMode(&relaxed);
  return usage;
}

void record(UsageReport usage, const void* address, std::int64_t change) {
  usage.address = reinterpret_cast<std::uintptr_t>(address);
  usage.change = change;
  withRecorder([&](Recorder& recorder) { recorder.cuda.reportTotals(usage); });
}

int mallocAsync(void** address, std::size_t bytes, void* stream) {
  const int error = original<mallocAsync>.load()(address, bytes, stream);
  if (error != 0) cudaRequest().bytes = bytes;
  cudaRequest().seen = true;
  if (error != 0 || bytes == 0 || !recording()) return error;
  record(measurePool(), *address, static_cast<std::int64_t>(bytes));
  describeCards();
  return error;
}

int freeAsync(void* address, void* stream) {
  if (!recording()) return original<freeAsync>.load()(address, stream);
  // The size of a block from before an attach shows only in the total.
  const std::uint64_t before = measurePool().allocated;
  const int error = original<freeAsync>.load()(address, stream);
  if (error != 0) return error;
  const UsageReport after = measurePool();
  record(after, address, -static_cast<std::int64_t>(before - std::min(before, after.allocated)));
  return error;
}

int trimPool(void* pool, std::size_t bytesToKeep) {
  const int error = original<trimPool>.load()(pool, bytesToKeep);
  if (error == 0 && recording()) record(measurePool(), nullptr, 0);
  return error;
}

}  // namespace

void addMallocAsyncHooks(HookList& list) {
  const auto find = [&]<class Function>(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(callsOfAllocator(list.libraries, name).original);
    return function != nullptr;
  };
  if (!find("cudaDeviceGetDefaultMemPool", runtime.defaultPool) ||
      !find("cudaMemPoolGetAttribute", runtime.poolAttribute) ||
      !find("cudaThreadExchangeStreamCaptureMode", runtime.exchangeCaptureMode))
    return;
  list.add<freeAsync>(callsOfAllocator(list.libraries, "cudaFreeAsync"));
  list.add<mallocAsync>(callsOfAllocator(list.libraries, "cudaMallocAsync"));
  list.add<trimPool>(callsOfAllocator(list.libraries, "cudaMemPoolTrimTo"));
}

}  // namespace tidemark::agent
