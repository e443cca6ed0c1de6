#include "core/analysis/allocator/replay.h"

#include "core/analysis/allocator/memory_limit.h"
#include "core/base/cancellation.h"

namespace tidemark {
namespace {

bool givesBack(Action action) {
  return action == Action::SegmentFree || action == Action::SegmentUnmap;
}

bool isRequest(const Event& event) {
  return event.action == Action::Alloc || event.action == Action::Oom;
}

/// A block with no stack is given a placeholder, but a segment event is not.
bool isSameStack(StackId ofSegment, StackId ofRequest) {
  return ofSegment == ofRequest || (ofSegment == kEmptyStack && StackTable::isPlaceholder(ofRequest));
}

void releasePrivatePools(CachingAllocator& allocator, const std::vector<PoolId>& pools) {
  for (const PoolId& pool : pools) {
    if (pool != PoolId()) allocator.release(pool);
  }
}

}  // namespace

Replay::Replay(const DeviceIndex& index, const AllocatorConf& recorded)
    : index_(index), device_(index.device), recorded_(recorded) {
  if (startsLate(index)) firstStep_ = inferFirstStep(index);
  findReleases();
  findPrivatePools();
}

void Replay::findReleases() {
  const std::vector<SegmentChange>& changes = device_.segmentChanges;
  const std::vector<Context>& contexts = index_.recording->contexts;
  const Bytes peak = index_.levels.peak().level.reserved;
  HashMap<Moment, std::vector<PoolId>> poolsFreedAt;
  for (const Segment& segment : device_.segments)
    poolsFreedAt[segment.freed].push_back(contexts[segment.context].pool);

  bool underPressure = !device_.ooms.empty();
  Bytes mostChecked = 0;
  // Each group is the segment events since the request before.
  for (std::size_t first = 0, end = 0; first < changes.size(); first = end) {
    const auto request =
        std::find_if(device_.events.begin() + changes[first].moment, device_.events.end(), isRequest);
    const Moment moment = request - device_.events.begin() + 1;
    while (end < changes.size() && changes[end].moment < moment) ++end;
    const bool ends = request == device_.events.end();
    const bool failed = !ends && request->action == Action::Oom;
    const SegmentChange& last = changes[end - 1];
    const bool reserves = !ends && !failed && last.delta > 0;
    Bytes asked = 0;
    StackId stack = last.stack;
    if (failed) {
      asked = device_.ooms[request->subject].size;
      stack = device_.ooms[request->subject].stack;
    } else if (reserves) {
      asked = device_.blocks[request->subject].size;
    }
    const Bytes segment = segmentSizeFor(asked);
    Bytes reserved = index_.levels.at(changes[first].moment - 1).reserved;
    Bytes lowest = reserved;
    // Segments are released either by empty_cache() or by the allocator, to retry a request that did not fit.
    // A retry has the stack of that request, and the request would otherwise have taken reserved memory above
    // its peak.
    bool retrying = false;
    for (const SegmentChange& change : std::span(changes).subspan(first, end - first)) {
      if (givesBack(device_.events[change.moment - 1].action)) {
        const bool sameCall = (failed || reserves) && isSameStack(change.stack, stack);
        retrying |= sameCall && (recorded_.collectionThreshold > 0 ||
                                 reserved + segment + (recorded_.expandable ? kLargeSegment : 0) > peak);
        if (!retrying) releases_[change.moment] = poolsFreedAt[change.moment];
        lowest = reserved + change.delta;
      }
      reserved += change.delta;
    }
    underPressure |= retrying;
    if (reserves) mostChecked = std::max(mostChecked, lowest + segment);
  }
  if (!underPressure) return;
  const bool ofProcess = !device_.ooms.empty() && driverHadRoom(device_.ooms.front());
  Bytes onCard = peak;
  if (!device_.ooms.empty() && !ofProcess) {
    const Oom& oom = device_.ooms.front();
    // The driver keeps back a little of what it calls free, so a request may fail that seems to fit.
    const Bytes free = std::min(oom.driverFree.value_or(0), segmentSizeFor(oom.size) - 1);
    onCard = std::max(peak, index_.levels.at(oom.moment).reserved + free);
  }
  if (!ofProcess) limits_.push_back({onCard, false});
  if (onCard > peak) limits_.push_back({peak, false});
  limits_.push_back({mostChecked, true});
}

/// Before PyTorch 2.12 only segments say which pool they are in.
void Replay::findPrivatePools() {
  const std::vector<Context>& contexts = index_.recording->contexts;
  std::map<Address, const Segment*> segments;
  for (const Segment& segment : device_.segments) {
    if (contexts[segment.context].pool != PoolId()) segments[segment.end()] = &segment;
  }
  for (BlockId id{}; !segments.empty() && id < device_.blocks.size(); ++id) {
    const Block& block = device_.blocks[id];
    const auto around = segments.upper_bound(block.address);
    if (around != segments.end() && around->second->address <= block.address &&
        around->second->liveAt(block.born))
      privatePools_[id] = contexts[around->second->context].pool;
  }
}

CachingAllocator::Request Replay::requestFor(Bytes bytes, ContextId context) const {
  const Context& shared = index_.recording->contexts[context];
  return {bytes, shared.stream, shared.pool};
}

/// One pass through the requests.
class Replay::Run {
 public:
  Run(const Replay& replay, const AllocatorConf& conf, std::optional<MemoryLimit> limit,
      const Rewrite& rewrite)
      : replay_(replay),
        device_(replay.device_),
        conf_(conf),
        rewrite_(rewrite),
        allocator_(conf, limit,
                   [this](Action, Address, Bytes) {
                     prediction_.reserved.push_back({now_, allocator_.reserved()});
                     prediction_.peakReserved = std::max(prediction_.peakReserved, allocator_.reserved());
                   },
                   {device_.rounding.padding, replay.tiesByAge_}),
        slots_(device_.blocks.size() + rewrite.added.size()) {
    for (const auto& [block, freed] : rewrite.shortened) {
      if (freed <= device_.blocks[block].born) slots_[block].isDropped = true;
      changes_.push_back({freed, false, block});
    }
    for (std::uint32_t slot = device_.blocks.size(); const Rewrite::Added& added : rewrite.added) {
      changes_.push_back({added.born, true, slot});
      changes_.push_back({added.freed, false, slot++});
    }
    std::ranges::sort(changes_, std::greater());
  }

  Prediction finish(OlderLayout layout) {
    if (layout == OlderLayout::AfterFirstStep && replay_.firstStep_) rehearse(*replay_.firstStep_);
    bool goesOn =
        placeOlderBlocks(replay_.index_, layout, conf_.expandable, allocator_,
                         [&](BlockId id, CachingAllocator::Request request) {
                           request.bytes = requestedBy(id);
                           return slots_[id].isActive || allocate(id, request, device_.blocks[id].stack);
                         });
    for (BlockId id{}; id < device_.blocksBornBefore(1); ++id) {
      if (device_.blocks[id].released == 0) release(id);
    }
    while (goesOn && now_ < device_.lastMoment()) {
      const Event& event = device_.events[now_];
      stopIfCancelled(now_++);
      goesOn = applyChanges() && follow(event);
    }
    prediction_.until = now_;
    prediction_.retries = allocator_.retries();
    return std::move(prediction_);
  }

 private:
  /// A block of the recording, or after those, one that is added.
  struct Slot {
    CachingAllocator::Handle handle = 0;
    bool isActive = false;
    bool isAllocated = false;
    bool isDropped = false;
  };
  struct Change {
    Moment moment = 0;
    bool allocates = false;
    std::uint32_t slot = 0;

    auto operator<=>(const Change&) const = default;
  };

  Bytes requestedBy(BlockId id) const {
    return rewrite_.requested.empty() ? device_.blocks[id].requested : rewrite_.requested[id];
  }

  CachingAllocator::Request requestLike(BlockId id, Bytes bytes) const {
    CachingAllocator::Request request = replay_.requestFor(bytes, device_.blocks[id].context);
    if (const auto pool = replay_.privatePools_.find(id); pool != replay_.privatePools_.end())
      request.pool = pool->second;
    return request;
  }

  bool allocate(std::uint32_t slot, const CachingAllocator::Request& request, StackId stack) {
    if (slots_[slot].isDropped) return true;
    const auto handle = allocator_.allocate(request);
    if (!handle) {
      if (!prediction_.oom) prediction_.oom = {now_, request.bytes, stack};
      return false;
    }
    slots_[slot] = {*handle, true, true};
    allocated_ += allocator_.sizeOf(*handle);
    prediction_.peakAllocated = std::max(prediction_.peakAllocated, allocated_);
    return true;
  }

  void release(std::uint32_t slot) {
    if (std::exchange(slots_[slot].isAllocated, false)) allocated_ -= allocator_.sizeOf(slots_[slot].handle);
  }

  void free(std::uint32_t slot) {
    release(slot);
    if (std::exchange(slots_[slot].isActive, false)) allocator_.free(slots_[slot].handle);
  }

  /// What does not fit is left to fail when the older blocks are placed.
  void rehearse(const FirstStep& first) {
    const auto make = [&](std::span<const BlockId> blocks) {
      for (const BlockId id : blocks)
        allocate(id, requestLike(id, requestedBy(id)), device_.blocks[id].stack);
    };
    make(first.setUp);
    const BlockId begin = device_.blocksBornBefore(first.step.first);
    for (Moment moment = first.step.first; moment <= first.step.last; ++moment) {
      if (moment == first.firstGradient) make(first.workspaces);
      if (moment == first.update) make(first.state);
      const Event& event = device_.events[moment - 1];
      if (event.action == Action::Alloc) make(std::array{event.block()});
      if (event.action == Action::FreeCompleted && event.block() >= begin) free(event.subject);
    }
    for (BlockId id = begin, end = device_.blocksBornBefore(first.step.last + 1); id < end; ++id) free(id);
    prediction_.oom.reset();
  }

  /// These two return false if a request fails that had been granted.
  bool applyChanges() {
    for (; !changes_.empty() && changes_.back().moment <= now_; changes_.pop_back()) {
      const Change& change = changes_.back();
      if (!change.allocates) {
        free(change.slot);
        continue;
      }
      const Rewrite::Added& added = rewrite_.added[change.slot - device_.blocks.size()];
      if (!allocate(change.slot, requestLike(added.like, added.bytes), device_.blocks[added.like].stack))
        return false;
    }
    return true;
  }

  bool follow(const Event& event) {
    if (event.action == Action::Alloc) {
      const Block& block = device_.blocks[event.subject];
      CachingAllocator::Request request = requestLike(event.block(), requestedBy(event.block()));
      request.segmentAddress = std::exchange(segmentAddress_, std::nullopt);
      if (!allocate(event.subject, request, block.stack)) return false;
      if (allocator_.addressOf(slots_[event.subject].handle) != block.address)
        prediction_.firstMisplaced = std::min(prediction_.firstMisplaced, now_);
      emptied_ = false;
    } else if (event.action == Action::FreeRequested) {
      release(event.subject);
    } else if (event.action == Action::FreeCompleted) {
      free(event.subject);
      emptied_ = false;
    } else if (event.action == Action::Oom) {
      const Oom& oom = device_.ooms[event.subject];
      if (const auto handle = allocator_.allocate(replay_.requestFor(oom.size, oom.context))) {
        allocator_.free(*handle);
      } else if (!prediction_.oom) {
        prediction_.oom = {now_, oom.size, oom.stack};
      }
      emptied_ = false;
    } else if (event.action == Action::SegmentAlloc && isAsRecorded_) {
      segmentAddress_ = device_.segmentChanges[event.subject].address;
    } else if (const auto released =
                   givesBack(event.action) ? replay_.releases_.find(now_) : replay_.releases_.end();
               released != replay_.releases_.end()) {
      // One call gives back many segments.
      if (!std::exchange(emptied_, true)) allocator_.release();
      releasePrivatePools(allocator_, released->second);
    }
    return true;
  }

  const Replay& replay_;
  const Device& device_;
  const AllocatorConf& conf_;
  const Rewrite& rewrite_;
  bool isAsRecorded_ = conf_ == replay_.recorded_ && rewrite_.shortened.empty() && rewrite_.requested.empty();
  Prediction prediction_{.reserved = {{0, 0}}};
  Moment now_ = 0;
  CachingAllocator allocator_;
  std::vector<Slot> slots_;
  /// The next comes last.
  std::vector<Change> changes_;
  Bytes allocated_ = 0;
  /// Equal fits may go to the lower address, so only the recorded addresses give the recorded run exactly.
  std::optional<Address> segmentAddress_;
  bool emptied_ = false;
};

Prediction Replay::run(const AllocatorConf& conf, std::optional<MemoryLimit> limit, const Rewrite& rewrite,
                       OlderLayout layout) const {
  return Run(*this, conf, limit, rewrite).finish(layout);
}

Prediction Replay::runAsRecorded(std::optional<MemoryLimit> limit) {
  tiesByAge_ = false;
  Prediction byAddress = run(recorded_, limit);
  // With expandable segments, blocks that compete are in one segment, and the rules agree.
  if (byAddress.firstMisplaced == kNever || recorded_.expandable) return byAddress;
  tiesByAge_ = true;
  Prediction byAge = run(recorded_, limit);
  tiesByAge_ = byAge.firstMisplaced > byAddress.firstMisplaced;
  return tiesByAge_ ? std::move(byAge) : std::move(byAddress);
}

std::optional<Moment> Replay::firstDeparture(const Prediction& prediction) const {
  const Moment recordedOom = device_.ooms.empty() ? kNever : device_.ooms.front().moment;
  const Moment predictedOom = prediction.oom ? prediction.oom->moment : kNever;
  Moment departure = recordedOom == predictedOom ? kNever : std::min(recordedOom, predictedOom);
  if (prediction.until < device_.lastMoment()) departure = std::min(departure, prediction.until);
  // While they serve one request, the replay and the real allocator may reserve and release in another order.
  // So they are compared only after each request.
  const Bytes tolerance = index_.levels.peak().level.reserved * (startsLate(index_) ? 3 : 1) / 100;
  Moment compared = 0;
  const auto compareAfter = [&](Moment change) {
    if (change <= compared || change >= departure) return;
    const auto request = std::find_if(device_.events.begin() + change - 1, device_.events.end(), isRequest);
    compared = std::min<Moment>(request - device_.events.begin() + 1, device_.lastMoment());
    const auto next = std::ranges::upper_bound(prediction.reserved, compared, {}, &Track::Sample::moment);
    if (std::abs(std::prev(next)->bytes - index_.levels.at(compared).reserved) > tolerance)
      departure = std::min(departure, compared);
  };
  for (const SegmentChange& change : device_.segmentChanges) compareAfter(change.moment);
  compared = 0;
  for (const Track::Sample& sample : prediction.reserved) compareAfter(sample.moment);
  return departure == kNever ? std::nullopt : std::optional(departure);
}

}  // namespace tidemark
