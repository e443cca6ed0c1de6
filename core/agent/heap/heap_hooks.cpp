#include "core/agent/heap/heap_hooks.h"

#include <sys/mman.h>

#include <cmath>

#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {
namespace {

/// One sample is taken in this many bytes, on average.
constexpr double kBytesPerSample = 128 * 1024;
/// Blocks from this size on are all recorded, and so are exact.
constexpr std::size_t kAlwaysRecorded = std::size_t{512} * 1024;

/// Threads may share one. A lost update only moves a sample a little.
struct alignas(64) Countdown {
  /// Until the next sample.
  std::atomic<std::int64_t> bytes = 0;
  /// 0 until its first allocation. The trainer's own generators are never touched.
  std::atomic<std::uint64_t> random = 0;

  /// The gaps are random, since even ones could fall in step with the program's loop.
  void restart() {
    const std::uint64_t next = random = (random * 6364136223846793005U) + 1442695040888963407U;
    bytes = static_cast<std::int64_t>(-kBytesPerSample *
                                      std::log(static_cast<double>((next >> 11) + 1) * 0x1p-53));
  }
};

/// In a library, a thread_local costs a call, which is too much for every malloc().
Countdown& threadsCountdown() {
  constexpr int kBits = 10;
  static constinit std::array<Countdown, 1 << kBits> all;
  return all[(numberOf(__builtin_thread_pointer()) * 0x9e3779b97f4a7c15) >> (64 - kBits)];
}

bool isPaused() {
  return heapHooksPaused > 0 || shared.mutex.isHeldByThisThread();
}

[[gnu::noinline]] void forgetIfSample(const void* address) {
  if (isPaused()) return;
  const int error = errno;
  withRecorder([&](Recorder& recorder) {
    recorder.endIfShuttingDown();
    if (recorder.heap.remove(numberOf(address))) recorder.ring.write(live::HeapFree{numberOf(address)});
  });
  errno = error;
}

[[gnu::always_inline]] inline void forget(const void* address) {
  if (HeapSamples::mayHold(numberOf(address))) [[unlikely]]
    forgetIfSample(address);
}

[[gnu::noinline]] void record(const void* address, std::size_t size) {
  const int error = errno;
  Countdown& countdown = threadsCountdown();
  const bool isThreadsFirst = countdown.random == 0;
  if (isThreadsFirst) countdown.random = numberOf(&countdown) ^ __builtin_ia32_rdtsc();
  countdown.restart();
  const bool exact = size >= kAlwaysRecorded;
  if (!isPaused() && size > 0 && (exact || !isThreadsFirst)) {
    // A sample stands for its size divided by the chance that it had.
    const auto bytes = static_cast<double>(size);
    const auto standsFor =
        static_cast<live::Field>(exact ? bytes : bytes / -std::expm1(-bytes / kBytesPerSample));
    withRecorder([&](Recorder& recorder) {
      recorder.endIfShuttingDown();
      recorder.heap.add(numberOf(address), exact ? size : 0);
      recorder.ring.write(
          live::HeapAlloc{numberOf(address), standsFor, recorder.currentStack(), recorder.currentModule()});
    });
  }
  errno = error;
}

[[gnu::always_inline]] inline void* notice(void* address, std::size_t size) {
  if (!address) return address;
  // A sample at this address has been freed, though perhaps by code that is not redirected.
  forget(address);
  std::atomic<std::int64_t>& bytes = threadsCountdown().bytes;
  const std::int64_t left = bytes.load(std::memory_order_relaxed) - static_cast<std::int64_t>(size);
  bytes.store(left, std::memory_order_relaxed);
  if (left < 0 || size >= kAlwaysRecorded) [[unlikely]]
    record(address, size);
  return address;
}

[[gnu::hot]] void* allocate(std::size_t size) {
  return notice(original<allocate>.load()(size), size);
}

void* allocateZeroed(std::size_t count, std::size_t size) {
  return notice(original<allocateZeroed>.load()(count, size), count * size);
}

void* allocateAligned(std::size_t alignment, std::size_t size) {
  return notice(original<allocateAligned>.load()(alignment, size), size);
}

int allocateAlignedInto(void** address, std::size_t alignment, std::size_t size) {
  const int error = original<allocateAlignedInto>.load()(address, alignment, size);
  if (error == 0) notice(*address, size);
  return error;
}

/// A block is forgotten before it is given back, since another thread may get its address at once.
void* reallocate(void* address, std::size_t size) {
  forget(address);
  return notice(original<reallocate>.load()(address, size), size);
}

[[gnu::hot]] void release(void* address) {
  forget(address);
  original<release>.load()(address);
}

/// One of each for objects and for arrays, since each has its own original.
template <bool kArray>
void* allocateInCpp(std::size_t size) {
  return notice(original<allocateInCpp<kArray>>.load()(size), size);
}

template <bool kArray, class... Size>
void releaseInCpp(void* address, Size... size) {
  forget(address);
  original<releaseInCpp<kArray, Size...>>.load()(address, size...);
}

/// The standard library's operators only pass a call on to malloc() or free(). These take their place, so
/// that a hook does not make the way longer.
[[gnu::hot]] void* allocateAsStandard(std::size_t size) {
  void* address = size > 0 ? original<allocate>.load()(size) : nullptr;
  return address ? notice(address, size) : original<allocateAsStandard>.load()(size);
}

template <class... Size>
[[gnu::hot]] void releaseAsStandard(void* address, Size... /*size*/) {
  forget(address);
  original<release>.load()(address);
}

void* mapArena(void* wanted, std::size_t size, int protection, int flags, int file, off_t offset) {
  void* address = original<mapArena>.load()(wanted, size, protection, flags, file, offset);
  const bool isHeap = address != MAP_FAILED && (flags & MAP_ANONYMOUS) && !(flags & MAP_NORESERVE) &&
                      (protection & PROT_WRITE);
  return isHeap ? notice(address, size) : address;
}

int unmapArena(void* address, std::size_t size) {
  forget(address);
  return original<unmapArena>.load()(address, size);
}

template <auto kReplacement>
void add(HookList& list, const char* symbol, const void* onlyFrom = nullptr) {
  list.add<kReplacement>(Hook{.symbol = symbol,
                              .original = list.libraries.findFirstDefinition(symbol),
                              .onlyFrom = onlyFrom,
                              .onlyIfBoundToOriginal = true});
}

}  // namespace

void noticeHeapBlock(void* address, std::size_t size) {
  notice(address, size);
}

void forgetHeapBlock(const void* address) {
  forget(address);
}

void addHeapHooks(HookList& list) {
  add<release>(list, "free");
  add<reallocate>(list, "realloc");
  add<allocate>(list, "malloc");
  add<allocateZeroed>(list, "calloc");
  add<allocateAligned>(list, "aligned_alloc");
  add<allocateAlignedInto>(list, "posix_memalign");
  // The usual operator new calls malloc(). That of jemalloc or tcmalloc does not.
  const auto homeOf = [&](const char* symbol) {
    return list.libraries.objectAt(list.libraries.findFirstDefinition(symbol));
  };
  const auto isStandard = [&](const char* symbol) {
    return homeOf(symbol) && homeOf(symbol)->name.contains("/libstdc++.so");
  };
  if (homeOf("_Znwm") == homeOf("malloc")) {
    add<releaseInCpp<false>>(list, "_ZdlPv");
    add<releaseInCpp<true>>(list, "_ZdaPv");
    add<releaseInCpp<false, std::size_t>>(list, "_ZdlPvm");
    add<releaseInCpp<true, std::size_t>>(list, "_ZdaPvm");
    add<allocateInCpp<false>>(list, "_Znwm");
    add<allocateInCpp<true>>(list, "_Znam");
  } else if (isStandard("_Znwm") && isStandard("_ZdlPv")) {
    add<releaseAsStandard<>>(list, "_ZdlPv");
    if (isStandard("_ZdlPvm")) add<releaseAsStandard<std::size_t>>(list, "_ZdlPvm");
    add<allocateAsStandard>(list, "_Znwm");
  }
  if (const PythonApi* python = PythonApi::get()) {
    add<unmapArena>(list, "munmap", python->code);
    add<mapArena>(list, "mmap64", python->code);
  }
}

}  // namespace tidemark::agent
