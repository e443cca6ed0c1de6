#pragma once

#include <atomic>

namespace tidemark::agent {

/// Set while a launched or forked process has not yet allocated a tensor.
extern std::atomic<bool> awaitingFirstAllocation;

/// Offers the process to `tidemark run`, and from then on to `tidemark attach`.
void startAtFirstAllocation();

/// Whether a recording is on, with all of its native hooks. It never waits.
bool hasStartedRecording();

inline void startIfLaunched() {
  if (awaitingFirstAllocation.load(std::memory_order_relaxed)) startAtFirstAllocation();
}

}  // namespace tidemark::agent
