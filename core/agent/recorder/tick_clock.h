#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace tidemark::agent {

/// The time since it was made. The system's clock costs more than a record does, so between two readings of
/// that, it counts the processor's ticks.
class TickClock {
 public:
  std::chrono::nanoseconds now() {
    // On a processor whose count is behind, this wraps around and so is large.
    const std::uint64_t ticks = __builtin_ia32_rdtsc() - ticksAtReading_;
    if (ticks >= kTicksPerReading) [[unlikely]]
      return read();
    return reading_ + std::chrono::nanoseconds(ticks * nanosecondsPerReading_ / kTicksPerReading);
  }

 private:
  /// About a fifth of a millisecond.
  static constexpr std::uint64_t kTicksPerReading = 1 << 19;

  [[gnu::noinline]] std::chrono::nanoseconds read() {
    reading_ = std::chrono::steady_clock::now() - start_;
    ticksAtReading_ = __builtin_ia32_rdtsc();
    const std::uint64_t readings = (ticksAtReading_ - ticksAtStart_) / kTicksPerReading;
    // No tick takes over a nanosecond, so a count that jumps does little harm.
    nanosecondsPerReading_ = std::min(reading_.count() / (readings + 1), kTicksPerReading);
    return reading_;
  }

  std::chrono::nanoseconds reading_{};
  std::uint64_t ticksAtReading_ = 0;
  std::uint64_t nanosecondsPerReading_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::uint64_t ticksAtStart_ = __builtin_ia32_rdtsc();
};

}  // namespace tidemark::agent
