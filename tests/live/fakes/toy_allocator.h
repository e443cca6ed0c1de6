#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <atomic>

// A small CUDA allocator that has the names of PyTorch's, uses its real structures and tells of its work in
// the same order. So the agent's tracker can be tested with no CUDA build of PyTorch.
// NOLINTBEGIN(readability-identifier-naming): PyTorch's names
struct CUstream_st;

extern "C" {
int cudaGetDeviceCount(int*);
int cudaGetDevice(int*);
int cudaSetDevice(int);
int cudaMalloc(void**, std::size_t);
int cudaFree(void*);
int cudaMallocAsync(void**, std::size_t, CUstream_st*);
int cudaFreeAsync(void*, CUstream_st*);
}

namespace c10::cuda {

DeviceIndex device_count_ensure_non_zero();
int GetDevice(DeviceIndex* device);

namespace CUDACachingAllocator {

/// Final and peak bytes, of allocated and then of reserved memory.
using Counters = std::array<std::int64_t, 4>;

struct CUDAAllocator : Allocator {
  virtual void init(int /*devices*/) {}
  // NOLINTBEGIN(performance-unnecessary-value-param): as PyTorch has it
  virtual void beginAllocateToPool(DeviceIndex /*device*/, MempoolId_t /*pool*/,
                                   std::function<bool(CUstream_st*)> /*filter*/) {}
  // NOLINTEND(performance-unnecessary-value-param)
  virtual void emptyCache() {}
  virtual Counters counters(int /*device*/) { return {}; }
  void copy_data(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) const override {}
};

extern std::atomic<CUDAAllocator*> allocator;

/// "native", "async" or "pluggable".
CUDAAllocator* makeAllocator(std::string_view backend);

}  // namespace CUDACachingAllocator
}  // namespace c10::cuda
// NOLINTEND(readability-identifier-naming)
