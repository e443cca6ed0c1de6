// Stands in for libcudart, so that PyTorch's real caching allocator runs without a GPU: two cards of 1 GiB.
// The test links every other function that the allocator names to fakeSuccess().

#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <map>
#include <mutex>

namespace {

constexpr std::size_t kCardBytes = std::size_t{1} << 30;
constexpr int kOutOfMemory = 2;

std::mutex mutex;
std::map<void*, std::pair<int, std::size_t>> allocations;
std::array<std::size_t, 2> used{};
thread_local int currentDevice = 0;

}  // namespace

extern "C" {

int fakeSuccess() {
  return 0;
}

int cudaGetDeviceCount(int* count) {
  *count = used.size();
  return 0;
}

int cudaGetDevice(int* device) {
  *device = currentDevice;
  return 0;
}

int cudaSetDevice(int device) {
  currentDevice = device;
  return 0;
}

int cudaStreamIsCapturing(void* /*stream*/, int* status) {
  *status = 0;
  return 0;
}

int cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::scoped_lock lock(mutex);
  *free = kCardBytes - used[currentDevice];
  *total = kCardBytes;
  return 0;
}

int cudaMalloc(void** address, std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  if (used[currentDevice] + bytes > kCardBytes) return kOutOfMemory;
  used[currentDevice] += bytes;
  *address = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  allocations[*address] = {currentDevice, bytes};
  return 0;
}

int cudaFree(void* address) {
  const std::scoped_lock lock(mutex);
  if (const auto known = allocations.extract(address)) {
    used[known.mapped().first] -= known.mapped().second;
    munmap(address, known.mapped().second);
  }
  return 0;
}
}
