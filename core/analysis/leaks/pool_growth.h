#pragma once

#include "core/analysis/training/steps.h"

namespace tidemark {

/// Memory of the process that no recorded block accounts for, and that is known only from samples.
struct Pool {
  enum class Kind : std::uint8_t { Workers, GpuOutsideAllocator, Unexplained, Fragmentation };

  Kind kind = Kind::Unexplained;
  /// 0 if it does not grow.
  Bytes bytesPerStep = 0;
  /// How much it grew after the warm-up.
  Bytes gain = 0;
};

/// What the DataLoader's workers and other children hold privately. Empty if there were none.
std::optional<Pool> judgeWorkers(const DeviceIndex& index, const Steps& steps);

/// Workers are read by the clock, so a brief run has too few readings, however many steps it has.
bool lastsToJudgeWorkers(const DeviceIndex& index, const Steps& steps);
/// What NVML counts for the process, less what the allocator reserves. Empty without NVML.
std::optional<Pool> judgeGpuOutsideAllocator(const DeviceIndex& index, const Steps& steps);

/// Resident memory that no file backs. Live blocks on the host are known to grow by `explained` bytes a step,
/// and `workingSet` is the most that they hold. Empty if it was not sampled.
std::optional<Pool> judgeResidentMemory(const DeviceIndex& index, const Steps& steps, Bytes explained,
                                        Bytes workingSet);

}  // namespace tidemark
