#pragma once

#include <chrono>
#include <map>

#include "core/channel/channel.h"
#include "core/live/process/processes.h"

namespace tidemark::live {

/// Measures a process from outside: RSS, virtual size, its children's memory, and what NVML says it holds.
class Sampler {
 public:
  Sampler(LocalProcess process, const Ring& ring);

  /// Those that are due. `cards` has the PCI address of each device that the process uses.
  std::vector<Sample> take(const std::map<Field, std::string>& cards);
  /// NVML has been asked about a card, and has never found the process on any.
  bool missedGpu() const { return askedNvml_ && !foundByNvml_; }

 private:
  void sampleWorkers(std::vector<Sample>& samples);

  LocalProcess process_;
  const Ring& ring_;
  Descriptor statm_;
  std::chrono::steady_clock::time_point nextWorkerSamples_;
  std::chrono::steady_clock::time_point nextGpuSamples_;
  int workerSamples_ = 0;
  bool askedNvml_ = false;
  bool foundByNvml_ = false;
};

}  // namespace tidemark::live
