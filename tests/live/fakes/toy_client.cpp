// Uses the toy allocator from Python, as the rest of PyTorch uses the real one.

#include <mutex>

#include "tests/live/fakes/toy_allocator.h"

using c10::cuda::CUDACachingAllocator::allocator;

namespace {

c10::cuda::CUDACachingAllocator::CUDAAllocator& started() {
  static std::once_flag once;
  std::call_once(once, [] {
    const c10::DeviceIndex devices = c10::cuda::device_count_ensure_non_zero();
    allocator.load()->init(devices);
  });
  return *allocator;
}

}  // namespace

extern "C" {

void plugIn() {
  allocator = c10::cuda::CUDACachingAllocator::makeAllocator("pluggable");
}

/// Null if memory has run out.
c10::DataPtr* allocate(std::size_t bytes, int device) try {
  cudaSetDevice(device);
  return new c10::DataPtr(started().allocate(bytes));
} catch (const c10::OutOfMemoryError&) {
  return nullptr;
}

void release(const c10::DataPtr* block) {
  cudaSetDevice(block->device().index());
  delete block;
}

/// Requests go to this private pool from now on.
void usePool(std::uint64_t pool) {
  started().beginAllocateToPool(0, {0, pool}, [](CUstream_st*) { return true; });
}

void emptyCache() {
  started().emptyCache();
}

std::int64_t counter(int device, std::size_t which) {
  return started().counters(device).at(which);
}
}
