#pragma once

#include <functional>

#include "core/agent/loader/hook.h"

namespace tidemark::agent {

/// The process's CUDA allocator. Its methods are not exported, and their places in the virtual table change
/// with every release, so they are found by name and then checked to be in that table.
struct CudaAllocator {
  enum class Backend : std::uint8_t { Native, MallocAsync, Unknown };
  struct TraceEntry;
  using Tracker = std::function<void(const TraceEntry&)>;

  /// Looks it up, once. See Libraries about locks.
  static void load(const Libraries& libraries);
  /// Null in a build without CUDA.
  static const CudaAllocator* get();

  /// False for an unknown backend, and once the program has put another allocator in this one's place.
  bool isRecordable() const { return backend != Backend::Unknown && *variable == self; }
  bool hasTrace() const { return initSlot && initialized && attachTracker && snapshot; }
  /// As a device's code in records.
  std::uint64_t currentDevice() const;

  void* const* variable = nullptr;
  void* self = nullptr;
  Backend backend = Backend::Unknown;
  /// The one that holds its code.
  LoadedObject library;

  /// Places in the virtual table; null if not found.
  void** allocateSlot = nullptr;
  void** initSlot = nullptr;
  void** beginPoolSlot = nullptr;

  bool (*initialized)(void*) = nullptr;
  void (*attachTracker)(void*, Tracker) = nullptr;
  /// Newer versions take a pool, (0, 0) for all, and whether to copy the trace; older ones ignore those.
  void (*snapshot)(void* result, void*, std::uint64_t, std::uint64_t, bool) = nullptr;

  int (*getDevice)(std::int8_t*) = nullptr;
  /// Of the CUDA runtime that it uses; null if not found.
  int (*getDeviceCount)(int*) = nullptr;
  int (*getBusId)(char*, int, int) = nullptr;
};

/// A hook on a function of another library, for the calls that the allocator makes and no others.
Hook callsOfAllocator(const Libraries& libraries, const char* symbol);

}  // namespace tidemark::agent
