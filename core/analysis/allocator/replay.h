#pragma once

#include "core/analysis/allocator/caching_allocator.h"
#include "core/analysis/allocator/first_step.h"
#include "core/analysis/allocator/late_start.h"
#include "core/analysis/allocator/rewrite.h"
#include "core/index/device_index.h"

namespace tidemark {

/// What the allocator does with a recording's requests under some settings.
struct Prediction {
  struct Failure {
    /// The request's.
    Moment moment = 0;
    Bytes size = 0;
    StackId stack = kEmptyStack;
  };

  /// Up to `until`.
  Bytes peakReserved = 0;
  Bytes peakAllocated = 0;
  std::vector<Track::Sample> reserved;
  /// The first request that fails.
  std::optional<Failure> oom;
  /// The end, or the failure of a request that had been granted: what the program does then is unknown.
  Moment until = 0;
  std::int64_t retries = 0;
  /// Under the recording's own settings: the first block that it puts at another address.
  Moment firstMisplaced = kNever;
};

/// A recording as the calls that its program made, without what the allocator did of its own accord.
class Replay {
 public:
  /// `recorded` is the recording's own settings. `index` must outlive this.
  Replay(const DeviceIndex& index, const AllocatorConf& recorded);

  Prediction run(const AllocatorConf& conf, std::optional<MemoryLimit> limit, const Rewrite& rewrite = {},
                 OlderLayout layout = OlderLayout::AsRecorded) const;

  /// Runs under the recording's own settings. No file says how its allocator broke ties, so this also finds
  /// the rule that puts blocks where they were, and later runs keep to it.
  Prediction runAsRecorded(std::optional<MemoryLimit> limit);

  const std::optional<FirstStep>& firstStep() const { return firstStep_; }

  /// The limits that would explain the recorded retries and OOMs, likeliest first. Of each kind it is the
  /// lowest that would, so that nothing is promised room that there may not have been.
  const std::vector<MemoryLimit>& possibleLimits() const { return limits_; }

  /// The first moment at which `prediction` is more than 1% of the peak off what was recorded, or 3% after a
  /// late start.
  std::optional<Moment> firstDeparture(const Prediction& prediction) const;

 private:
  class Run;

  void findReleases();
  void findPrivatePools();
  CachingAllocator::Request requestFor(Bytes bytes, ContextId context) const;

  const DeviceIndex& index_;
  const Device& device_;
  AllocatorConf recorded_;
  std::optional<FirstStep> firstStep_;
  bool tiesByAge_ = false;
  std::vector<MemoryLimit> limits_;
  /// The moments at which the program had a pool's cache emptied.
  HashMap<Moment, std::vector<PoolId>> releases_;
  /// Of the blocks that are in one, where their events do not say so.
  HashMap<BlockId, PoolId> privatePools_;
};

}  // namespace tidemark
