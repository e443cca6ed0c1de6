#pragma once

#include <vector>

#include "core/base/cancellation.h"
#include "core/model/recording.h"

namespace tidemark {

/// Finds the blocks alive at a moment without visiting the many that were freed long before.
class LiveIndex {
 public:
  explicit LiveIndex(const Device& device)
      : device_(device), lastFreed_((device.blocks.size() / kGroup) + 1) {
    for (BlockId id{}; id < device.blocks.size(); ++id) {
      lastFreed_[id / kGroup] = std::max(lastFreed_[id / kGroup], device.blocks[id].freed);
    }
  }

  /// Visits, in order, the blocks from `first` on that are alive at `moment`.
  /// Returns the first block born after it.
  template <class Visit>
  BlockId forEach(Moment moment, BlockId first, Visit visit) const {
    stopIfCancelled();
    const BlockId end = device_.blocksBornBefore(moment + 1);
    for (BlockId id = first; id < end;) {
      const BlockId groupEnd = std::min(end, BlockId(((id / kGroup) + 1) * kGroup));
      if (lastFreed_[id / kGroup] <= moment) id = groupEnd;
      for (; id < groupEnd; ++id) {
        if (device_.blocks[id].freed > moment) visit(id);
      }
    }
    return end;
  }

 private:
  static constexpr std::uint32_t kGroup = 32;

  const Device& device_;
  std::vector<Moment> lastFreed_;
};

}  // namespace tidemark
