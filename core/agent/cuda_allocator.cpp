#include <dlfcn.h>

#include <functional>

#include "core/agent/elf_symbols.h"
#include "core/agent/recorder.h"

namespace tidemark::agent {
namespace {

struct TraceEntry;
using Tracker = std::function<void(const TraceEntry&)>;

/// PyTorch's NativeCachingAllocator. Its methods are not exported, and their places in the virtual table
/// change with every release, so they are found by name and then checked to be in that table.
struct NativeAllocator {
  void* self = nullptr;
  bool (*initialized)(void*) = nullptr;
  void (*attachTracker)(void*, Tracker) = nullptr;
  /// Newer versions take a pool, (0, 0) for all, and whether to copy the trace; older ones ignore those.
  void (*snapshot)(void* result, void*, std::uint64_t, std::uint64_t, bool) = nullptr;
};

std::optional<NativeAllocator> findAllocator() {
  const Libraries libraries;
  const auto* variable =
      static_cast<void* const*>(libraries.findVariable("_ZN3c104cuda20CUDACachingAllocator9allocatorE"));
  if (!variable || !*variable || !TorchApi::get().layout) return {};
  const auto* table = fieldOf<void* const*>(*variable, 0);
  const std::vector<LoadedObject> objects = loadedObjects();
  const auto library = std::ranges::find_if(
      objects, [&](const LoadedObject& object) { return object.segmentAt(static_cast<const void*>(table)); });
  if (library == objects.end()) return {};
  const std::string scope = "_ZN3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator";
  const auto candidates = live::findFunctions(
      library->name,
      {scope + "11initializedE", scope + "27attachAllocatorTraceTrackerE", scope + "8snapshotE"});
  const auto method = [&]<class Function>(std::size_t which, Function*& function) {
    constexpr std::size_t kMostSlots = 100;
    for (std::size_t slot = 0;
         slot < kMostSlots && library->segmentAt(static_cast<const void*>(table + slot)); ++slot) {
      const std::uint64_t within = reinterpret_cast<std::uintptr_t>(table[slot]) - library->bias;
      if (std::ranges::count(candidates[which], within) > 0)
        function = reinterpret_cast<Function*>(table[slot]);
    }
    return function != nullptr;
  };
  NativeAllocator allocator{*variable};
  if (method(0, allocator.initialized) && method(1, allocator.attachTracker) && method(2, allocator.snapshot))
    return allocator;
  return {};
}

}  // namespace

void joinCudaAllocator(const UsageReport& fresh) {
  const std::optional<NativeAllocator> allocator = findAllocator();
  // A tracker that is attached before CUDA starts sees nothing, so then the first report leads here again.
  if (allocator ? !allocator->initialized(allocator->self) : fresh.change == 0) return;
  std::uint64_t serial = 0;
  withRecorder([&](Recorder& recorder) {
    if (recorder.cuda.beginJoining()) serial = recorder.serial;
  });
  if (serial == 0) return;
  // Its size grows from release to release. Only PyTorch could destroy it, so its lists are leaked.
  alignas(std::max_align_t) std::array<char, TorchLayout::kLargestSnapshotInfo> snapshot{};
  if (allocator) {
    static std::atomic<bool> attached = false;  // a tracker cannot be removed
    if (!attached.exchange(true)) {
      allocator->attachTracker(allocator->self, [](const TraceEntry& entry) {
        withRecorder([&](Recorder& recorder) { recorder.cuda.trace(&entry); });
      });
    }
    allocator->snapshot(snapshot.data(), allocator->self, 0, 0, false);
  }
  withRecorder([&](Recorder& recorder) {
    if (recorder.serial == serial) recorder.cuda.finishJoining(allocator ? snapshot.data() : nullptr, fresh);
  });
}

}  // namespace tidemark::agent
