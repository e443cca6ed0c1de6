#include "core/agent/cuda/allocator.h"

#include <atomic>
#include <typeinfo>

#include "core/agent/api/layouts.h"
#include "core/base/text.h"
#include "core/channel/elf_symbols.h"

namespace tidemark::agent {
namespace {

using namespace std::string_view_literals;

std::atomic<const CudaAllocator*> loaded = nullptr;

/// The place in the table of a method of the native allocator. `signatures` are mangled; one that ends in NUL
/// is whole.
class MethodFinder {
 public:
  MethodFinder(const LoadedObject& library, void** table) : library_(library), table_(table) {}

  void** operator()(std::initializer_list<std::string_view> signatures) const {
    constexpr std::string_view kScope = "_ZN3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator";
    constexpr std::size_t kMostSlots = 100;
    for (const std::string_view signature : signatures) {
      const std::string name = std::string(kScope).append(signature);
      const std::vector<std::uint64_t> addresses = live::findFunctions(library_.name, {name}).front();
      for (void** slot = table_; slot < table_ + kMostSlots && library_.segmentAt(static_cast<void*>(slot));
           ++slot) {
        if (std::ranges::count(addresses, reinterpret_cast<std::uintptr_t>(*slot) - library_.bias) > 0)
          return slot;
      }
    }
    return nullptr;
  }

 private:
  const LoadedObject& library_;
  void** table_;
};

template <class Function>
void takeFrom(void** slot, Function*& function) {
  function = slot ? reinterpret_cast<Function*>(*slot) : nullptr;
}

void findNativeMethods(CudaAllocator& allocator, void** table) {
  const MethodFinder find(allocator.library, table);
  allocator.initSlot = find({"4initEi\0"sv});
  allocator.beginPoolSlot = find({"19beginAllocateToPoolEaSt4pairIyyESt8functionIFbP11CUstream_stEE\0"sv});
  takeFrom(find({"11initializedEv\0"sv}), allocator.initialized);
  takeFrom(find({"27attachAllocatorTraceTrackerESt8functionIFvRK"}), allocator.attachTracker);
  takeFrom(find({"8snapshotESt4pairIyyEb\0"sv, "8snapshotESt4pairIyyE\0"sv, "8snapshotEv\0"sv}),
           allocator.snapshot);
}

}  // namespace

void CudaAllocator::load(const Libraries& libraries) {
  if (loaded) return;
  CudaAllocator allocator;
  for (const char* name :
       {"_ZN3c104cuda20CUDACachingAllocator9allocatorE", "_ZN3c103hip19HIPCachingAllocator9allocatorE"}) {
    if (!allocator.variable) allocator.variable = static_cast<void* const*>(libraries.findVariable(name));
  }
  if (!allocator.variable || !*allocator.variable) return;
  allocator.self = *allocator.variable;
  auto** table = fieldOf<void**>(allocator.self, 0);
  const LoadedObject* library = libraries.objectAt(static_cast<void*>(table));
  const auto* type = static_cast<const std::type_info*>(table[-1]);
  const std::string_view className = type && library ? type->name() : "";
  if (contains(className, "22NativeCachingAllocator")) allocator.backend = Backend::Native;
  if (contains(className, "24CudaMallocAsyncAllocator")) allocator.backend = Backend::MallocAsync;
  if (allocator.backend != Backend::Unknown) {
    allocator.library = *library;
    constexpr std::size_t kDestructors = 2;  // then comes the first method of c10::Allocator
    allocator.allocateSlot = table + kDestructors;
    if (allocator.backend == Backend::Native) findNativeMethods(allocator, table);
    const auto find = [&]<class Function>(const char* name, Function*& function) {
      function = reinterpret_cast<Function*>(libraries.findAsUsedBy(*library, name));
    };
    find("_ZN3c104cuda9GetDeviceEPa", allocator.getDevice);
    find("cudaGetDeviceCount", allocator.getDeviceCount);
    find("cudaDeviceGetPCIBusId", allocator.getBusId);
  }
  loaded = new CudaAllocator(allocator);
}

const CudaAllocator* CudaAllocator::get() {
  return loaded.load(std::memory_order_acquire);
}

std::uint64_t CudaAllocator::currentDevice() const {
  std::int8_t index = 0;
  if (getDevice) getDevice(&index);
  return index + 1;
}

Hook callsOfAllocator(const Libraries& libraries, const char* symbol) {
  const CudaAllocator& allocator = *CudaAllocator::get();
  return {.symbol = symbol,
          .original = libraries.findAsUsedBy(allocator.library, symbol),
          .onlyFrom = static_cast<const void*>(allocator.allocateSlot)};
}

}  // namespace tidemark::agent
