// The cards, their contexts and their errors.

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <string_view>
#include <utility>

#include "tests/live/standin/machine.h"

namespace standin {
namespace {

constexpr int kVersion = 12090;
std::array<std::atomic<bool>, kMostCards> hasContext;

/// Of an H100, by the number of the attribute and by its offset in a cudaDeviceProp.
struct Property {
  int attribute;
  std::size_t offset;
  int value;
};
constexpr std::array kProperties{
    Property{1, 320, 1024},                                                          // threads in a block
    Property{2, 324, 1024},       Property{3, 328, 1024},  Property{4, 332, 64},     // a block's dimensions
    Property{5, 336, 0x7fffffff}, Property{6, 340, 65535}, Property{7, 344, 65535},  // a grid's
    Property{8, 296, 48 << 10},    // shared memory of a block
    Property{97, 696, 227 << 10},  // the same, on request
    Property{81, 640, 228 << 10},  // shared memory of a processor
    Property{10, 308, 32},         // threads in a warp
    Property{12, 304, 65536},      // registers of a block
    Property{82, 648, 65536},      // and of a processor
    Property{13, 348, 1'980'000},  // clock
    Property{16, 388, 132},        // processors
    Property{38, 616, 50 << 20},   // cache
    Property{39, 624, 2048},       // threads of a processor
    Property{106, 712, 32},        // blocks of a processor
    Property{41, 604, 1},          // unified addresses
    Property{75, 360, 9},          // generation
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): NVIDIA's names
extern "C" {

Status cudaGetDeviceCount(int* count) {
  *count = cardCount();
  return Success;
}

Status cudaGetDevice(int* device) {
  *device = thisThread.device;
  return Success;
}

Status cudaSetDevice(int device) {
  if (device < 0 || device >= cardCount()) return fail(InvalidDevice);
  hasContext[thisThread.device = device] = true;
  return Success;
}

Status cudaDriverGetVersion(int* version) {
  *version = kVersion;
  return Success;
}

Status cudaDeviceGetAttribute(int* value, int attribute) {
  constexpr int kHasMemoryPools = 115;
  *value = attribute == kHasMemoryPools;
  for (const Property& property : kProperties) {
    if (property.attribute == attribute) *value = property.value;
  }
  return Success;
}

Status cudaGetDeviceProperties_v2(char* properties, int device) {
  constexpr std::size_t kSize = 1032, kUniqueId = 256, kMemory = 288, kBus = 584;
  std::memset(properties, 0, kSize);
  std::string_view("Stand-in").copy(properties, kUniqueId);
  put(properties, kUniqueId, device + 1);
  put(properties, kBus, device);
  put(properties, kMemory, cardBytes());
  for (const Property& property : kProperties) put(properties, property.offset, property.value);
  return Success;
}

/// The cards lie on the bus in the opposite order, as CUDA_VISIBLE_DEVICES can make them.
Status cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return std::snprintf(text, size, "0000:%02x:00.0", kMostCards - device) > 0 ? Success : InvalidValue;
}

Status cudaDeviceCanAccessPeer(int* can) {
  *can = 1;
  return Success;
}

Status cudaGetLastError() {
  return std::exchange(thisThread.lastError, Success);
}

Status cudaPeekAtLastError() {
  return thisThread.lastError;
}

const char* cudaGetErrorString(Status error) {
  return error == OutOfMemory ? "out of memory" : "an error of the stand-in";
}

Status cudaGetDriverEntryPoint(const char* name, void** function, std::uint64_t /*flags*/, int* missing) {
  *function = dlsym(RTLD_DEFAULT, name);
  if (missing) *missing = *function == nullptr;
  return Success;
}

Status cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                        std::uint64_t flags, int* missing) {
  return cudaGetDriverEntryPoint(name, function, flags, missing);
}

Status cuDeviceGet(int* device, int index) {
  *device = index;
  return Success;
}

Status cuCtxGetCurrent(void** context) {
  *context = &hasContext[thisThread.device];
  return Success;
}

Status cuDevicePrimaryCtxRetain(void** context, int device) {
  hasContext[device] = true;
  *context = &hasContext[device];
  return Success;
}

Status cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  *flags = 0;
  *active = hasContext[device];
  return Success;
}

Status cuGetErrorString(Status error, const char** text) {
  *text = cudaGetErrorString(error);
  return Success;
}

[[gnu::alias("cudaGetDeviceCount")]] Status cuDeviceGetCount(int*);
[[gnu::alias("cudaGetDevice")]] Status cuCtxGetDevice(int*);
[[gnu::alias("cudaDriverGetVersion")]] Status cudaRuntimeGetVersion(int*);
[[gnu::alias("cudaDriverGetVersion")]] Status cuDriverGetVersion(int*);
[[gnu::alias("cudaDeviceGetAttribute")]] Status cuDeviceGetAttribute(int*, int);
[[gnu::alias("cudaGetErrorString")]] const char* cudaGetErrorName(Status);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

}  // namespace standin
