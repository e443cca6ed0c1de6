// Device memory is address space that is hardly ever touched.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>

#include "tests/live/standin/machine.h"

namespace standin {
namespace {

constexpr std::size_t kPage = 2 * kMiB;
constexpr int kHost = -1;

std::size_t roundUp(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

struct Region {
  std::size_t bytes = 0;
  int device = 0;
};

/// The driver's pool, behind cudaMallocAsync. The order is that of its attributes.
struct Pool {
  std::uint64_t reserved = 0, mostReserved = 0, used = 0, mostUsed = 0;
};

struct Memory {
  std::map<const char*, Region> regions;
  std::array<std::size_t, kMostCards> used{};
  std::array<Pool, kMostCards> pools;
  /// What has been copied to the device since the last kernel.
  std::vector<std::span<char>> written;

  void* map(std::size_t bytes, int device) {
    auto* start = static_cast<char*>(mmap(nullptr, bytes + kPage, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    char* aligned = start + (roundUp(address, kPage) - address);
    madvise(start, bytes + kPage, MADV_NOHUGEPAGE);
    if (aligned > start) munmap(start, aligned - start);
    munmap(aligned + roundUp(bytes, getpagesize()), start + kPage - aligned);
    regions[aligned] = {bytes, device};
    return aligned;
  }

  Region unmap(void* address) {
    const auto known = regions.extract(static_cast<char*>(address));
    if (!known) return {0, kHost};
    forgetWritten();
    munmap(address, known.mapped().bytes);
    return known.mapped();
  }

  const Region* regionAt(const void* address) const {
    auto above = regions.upper_bound(static_cast<const char*>(address));
    if (above == regions.begin()) return nullptr;
    --above;
    return address < above->first + above->second.bytes ? &above->second : nullptr;
  }

  bool isOnDevice(const void* address) const {
    return regionAt(address) && regionAt(address)->device != kHost;
  }

  void forgetWritten() {
    for (const std::span<char> bytes : std::exchange(written, {})) std::ranges::fill(bytes, 0);
  }

  /// Takes memory from a card, or with a negative number gives it back. nvml.cpp reads the files.
  bool charge(int device, std::int64_t bytes) {
    if (used[device] + bytes > cardBytes()) return false;
    used[device] += bytes;
    if (const char* folder = std::getenv("STANDIN_USAGE_FOLDER")) {
      const std::string name =
          std::string(folder) + "/" + std::to_string(kMostCards - device) + "." + std::to_string(getpid());
      std::ofstream(name + "~") << used[device];
      std::ignore = std::rename((name + "~").c_str(), name.c_str());
    }
    return true;
  }
};

}  // namespace

/// Small copies are real, because DDP reads back what it has sent. All else reads as zero.
Status copy(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t kLargestReal = 1 << 16;
  const Locked<Memory> memory;
  const bool toDevice = memory->isOnDevice(to);
  if (bytes <= kLargestReal || (!toDevice && !memory->isOnDevice(from))) {
    std::memmove(to, from, bytes);
    if (toDevice) memory->written.emplace_back(static_cast<char*>(to), bytes);
  } else if (!toDevice) {
    std::memset(to, 0, bytes);
  }
  return Success;
}

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

Status cudaLaunchKernel() {
  Locked<Memory>()->forgetWritten();
  return Success;
}

Status cudaMemcpy(void* to, const void* from, std::size_t bytes) {
  return copy(to, from, bytes);
}

Status cudaMalloc(void** address, std::size_t bytes) {
  const Locked<Memory> memory;
  bytes = roundUp(bytes, kPage);
  if (!memory->charge(thisThread.device, static_cast<std::int64_t>(bytes))) return fail(OutOfMemory);
  *address = bytes == 0 ? nullptr : memory->map(bytes, thisThread.device);
  return Success;
}

Status cudaFree(void* address) {
  const Locked<Memory> memory;
  if (const Region region = memory->unmap(address); region.device != kHost)
    memory->charge(region.device, -static_cast<std::int64_t>(region.bytes));
  return Success;
}

Status cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = cardBytes();
  *free = *total - Locked<Memory>()->used[thisThread.device];
  return Success;
}

Status cudaHostAlloc(void** address, std::size_t bytes) {
  *address = Locked<Memory>()->map(bytes, kHost);
  return Success;
}

Status cudaGetSymbolAddress(void** address) {
  return cudaMalloc(address, 1);
}

Status cudaPointerGetAttributes(void* attributes, void* address) {
  enum Type : std::uint8_t { Unknown, Pinned, OnDevice };
  const Locked<Memory> memory;
  const Region* region = memory->regionAt(address);
  const bool onDevice = memory->isOnDevice(address);
  put<int>(attributes, 0, onDevice ? OnDevice : region ? Pinned : Unknown);
  put<int>(attributes, 4, onDevice ? region->device : thisThread.device);
  put(attributes, 8, std::array{address, address});
  return Success;
}

Status cuPointerGetAttribute(void** answer, int attribute, void* address) {
  constexpr int kDeviceAddress = 3;
  if (attribute == kDeviceAddress) *answer = address;
  return Success;
}

// backend:cudaMallocAsync. The pool grows in steps, and shrinks only when it is trimmed.

Status cudaDeviceGetDefaultMemPool(Pool** pool, int device) {
  *pool = &Locked<Memory>()->pools[device];
  return Success;
}

Status cudaMemPoolGetAttribute(const Pool* pool, int attribute, std::uint64_t* value) {
  constexpr int kFirstFigure = 5;
  const Locked<Memory> memory;
  *value =
      std::array{pool->reserved, pool->mostReserved, pool->used, pool->mostUsed}.at(attribute - kFirstFigure);
  return Success;
}

Status cudaMallocAsync(void** address, std::size_t bytes) {
  const Locked<Memory> memory;
  Pool& pool = memory->pools[thisThread.device];
  const std::size_t needed = std::max(pool.reserved, roundUp(pool.used + bytes, 32 * kMiB));
  if (!memory->charge(thisThread.device, static_cast<std::int64_t>(needed - pool.reserved)))
    return fail(OutOfMemory);
  pool.mostReserved = std::max(pool.mostReserved, pool.reserved = needed);
  pool.mostUsed = std::max(pool.mostUsed, pool.used += bytes);
  *address = memory->map(bytes, thisThread.device);
  return Success;
}

Status cudaFreeAsync(void* address) {
  const Locked<Memory> memory;
  const Region region = memory->unmap(address);
  memory->pools[region.device].used -= region.bytes;
  return Success;
}

Status cudaMemPoolTrimTo(Pool* pool) {
  const Locked<Memory> memory;
  const std::size_t spare = pool->reserved - roundUp(pool->used, 32 * kMiB);
  memory->charge(static_cast<int>(pool - memory->pools.data()), -static_cast<std::int64_t>(spare));
  pool->reserved -= spare;
  return Success;
}

// expandable_segments:True

Status cuMemGetAllocationGranularity(std::size_t* bytes) {
  *bytes = kPage;
  return Success;
}

Status cuMemAddressReserve(void** address, std::size_t bytes) {
  *address = Locked<Memory>()->map(bytes, thisThread.device);
  return Success;
}

Status cuMemAddressFree(void* address) {
  Locked<Memory>()->unmap(address);
  return Success;
}

Status cuMemCreate(Region** handle, std::size_t bytes, const int* properties) {
  const int device = properties[3];
  if (!Locked<Memory>()->charge(device, static_cast<std::int64_t>(bytes))) return OutOfMemory;
  *handle = new Region{bytes, device};
  return Success;
}

Status cuMemRelease(const Region* handle) {
  Locked<Memory>()->charge(handle->device, -static_cast<std::int64_t>(handle->bytes));
  delete handle;
  return Success;
}

[[gnu::alias("cudaMemcpy")]] Status cudaMemcpyAsync(void*, const void*, std::size_t);
[[gnu::alias("cudaFree")]] Status cudaFreeHost(void*);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace standin
