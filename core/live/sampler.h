#pragma once

#include <chrono>

#include "core/agent/channel.h"
#include "core/agent/records.h"
#include "core/live/processes.h"

namespace tidemark::live {

/// Measures a process from outside: RSS, virtual size, its children's RSS, and what NVML says it holds.
class Sampler {
 public:
  explicit Sampler(LocalProcess process);

  /// Those that are due. NVML is left alone until the process `usesGpu`.
  std::vector<Sample> take(bool usesGpu);

 private:
  LocalProcess process_;
  Descriptor statm_;
  std::chrono::steady_clock::time_point nextSlowSamples_;
};

}  // namespace tidemark::live
