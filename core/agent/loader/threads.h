#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

namespace tidemark::agent {

/// Above 0 while the heap's hooks must leave this thread alone: it holds a lock that they might wait for, or
/// it allocates a tensor, which is recorded anyway.
inline thread_local constinit int heapHooksPaused = 0;

struct HeapHooksPause {
  HeapHooksPause() { ++heapHooksPaused; }
  HeapHooksPause(const HeapHooksPause&) = delete;
  ~HeapHooksPause() { --heapHooksPaused; }
};

/// Unlike a mutex, it is released by a plain store, which does not wait for the writes to the ring.
class BriefLock {
 public:
  void lock() {
    if (!tryToTake()) [[unlikely]]
      waitAndTake();
  }
  void unlock() { holder_.store(nullptr, std::memory_order_release); }
  bool isHeldByThisThread() const {
    return holder_.load(std::memory_order_relaxed) == __builtin_thread_pointer();
  }

 private:
  bool tryToTake() {
    const void* none = nullptr;
    return holder_.compare_exchange_strong(none, __builtin_thread_pointer(), std::memory_order_acquire);
  }

  [[gnu::noinline]] void waitAndTake() {
    constexpr int kSpins = 200;
    for (int tries = 0; holder_.load(std::memory_order_relaxed) || !tryToTake();
         tries = std::min(tries + 1, kSpins)) {
      if (tries < kSpins) {
        __builtin_ia32_pause();
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds(1));  // its holder may need this processor
      }
    }
  }

  std::atomic<const void*> holder_ = nullptr;
};

/// Starts a thread that nobody joins, and that takes none of the trainer's signals.
inline void startThread(void* (*run)(void*)) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run, nullptr) == 0) {
    pthread_setname_np(thread, "tidemark");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace tidemark::agent
