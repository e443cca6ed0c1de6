#pragma once

#include <pthread.h>

#include <csignal>

namespace tidemark::agent {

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
