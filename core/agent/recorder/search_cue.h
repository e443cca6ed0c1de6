#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace tidemark::agent {

/// Says when the program has changed enough to look for holders again, however fast it runs.
class SearchCue {
 public:
  void countAllocation() {
    ++allocations_;
    if (++live_ < nextLive_ && allocations_ < nextAllocations_) return;
    nextLive_ = std::max(nextLive_, live_ + (live_ / 2) + kLeastRise);
    nextAllocations_ = (2 * allocations_) + kLeastRise;
    due_ = true;
  }
  /// Blocks from before the recording are freed too.
  void countFree() { live_ -= live_ > 0; }

  bool takeDue() { return std::exchange(due_, false); }
  std::uint64_t allocations() const { return allocations_; }
  std::uint64_t liveBlocks() const { return live_; }

 private:
  static constexpr std::uint64_t kLeastRise = 8;

  std::uint64_t allocations_ = 0;
  std::uint64_t live_ = 0;
  std::uint64_t nextAllocations_ = 4 * kLeastRise;
  std::uint64_t nextLive_ = kLeastRise;
  bool due_ = false;
};

}  // namespace tidemark::agent
