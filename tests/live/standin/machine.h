#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <vector>

/// A stand-in for NVIDIA's libraries, on which PyTorch's real CUDA build trains with no GPU. Its allocator,
/// streams, graphs and autograd threads are the real ones. Kernels do nothing, so values mean nothing.
///
/// Only functions that must give an answer are written, and only with the parameters up to the last that they
/// use. gpu.py makes every other one succeed. The numbers and offsets are those of CUDA 12.
namespace standin {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr int kMostCards = 8;

enum Status : int {  // NOLINT(performance-enum-size): as CUDA returns it
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  InvalidDevice = 101,
  NotReady = 600,
};

inline std::size_t setting(const char* name, std::size_t usual) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : usual;
}

inline int cardCount() {
  return static_cast<int>(setting("STANDIN_CARDS", 1));
}

inline std::size_t cardBytes() {
  return setting("STANDIN_CARD_MIB", 80 << 10) * kMiB;
}

struct ThreadState {
  int device = 0;
  Status lastError = Success;
};
inline thread_local ThreadState thisThread;

inline Status fail(Status error) {
  return thisThread.lastError = error;
}

/// For objects that are only ever passed back. They take no memory, since nothing destroys them.
inline Status newHandle(void** handle) {
  static std::atomic<std::uintptr_t> next = 1 << 20;
  *handle = std::bit_cast<void*>(next += 16);
  return Success;
}

/// For structures of which a few fields matter.
template <class T>
void put(void* structure, std::size_t offset, T value) {
  std::memcpy(static_cast<char*>(structure) + offset, &value, sizeof value);
}

/// The one instance, locked while this lives. It is never destroyed, since libraries call in while they
/// unload.
template <class State>
class Locked {
 public:
  State* operator->() const { return &shared().state; }

 private:
  struct Shared {
    std::recursive_mutex mutex;
    State state;
  };
  static Shared& shared() {
    static auto* const instance = new Shared;
    return *instance;
  }

  std::scoped_lock<std::recursive_mutex> lock_{shared().mutex};
};

/// Between host and device, or within either.
Status copy(void* to, const void* from, std::size_t bytes);

}  // namespace standin
