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

Prediction Replay::run(const AllocatorConf& conf, std::optional<MemoryLimit> limit) const {
  Prediction prediction{.reserved = {{0, 0}}};
  Moment& now = prediction.until;
  CachingAllocator allocator(conf, limit,
                             [&](Action, Address, Bytes) {
                               prediction.reserved.push_back({now, allocator.reserved()});
                               prediction.peakReserved =
                                   std::max(prediction.peakReserved, allocator.reserved());
                             },
                             {device_.rounding.padding, tiesByAge_});
  std::vector<CachingAllocator::Handle> handles(device_.blocks.size());
  // Equal fits may go to the lower address, so only the recorded addresses give the recorded run exactly.
  std::optional<Address> segmentAddress;
  bool emptied = false;
  for (const Event& event : device_.events) {
    stopIfCancelled(now++);
    if (event.action == Action::Alloc) {
      const Block& block = device_.blocks[event.subject];
      CachingAllocator::Request request = requestFor(block.requested, block.context);
      request.segmentAddress = std::exchange(segmentAddress, std::nullopt);
      if (const auto pool = privatePools_.find(event.block()); pool != privatePools_.end())
        request.pool = pool->second;
      const auto handle = allocator.allocate(request);
      if (!handle) {
        if (!prediction.oom) prediction.oom = {now, block.requested, block.stack};
        break;
      }
      handles[event.subject] = *handle;
      if (allocator.addressOf(*handle) != block.address)
        prediction.firstMisplaced = std::min(prediction.firstMisplaced, now);
      emptied = false;
    } else if (event.action == Action::FreeCompleted) {
      allocator.free(handles[event.subject]);
      emptied = false;
    } else if (event.action == Action::Oom) {
      const Oom& oom = device_.ooms[event.subject];
      if (const auto handle = allocator.allocate(requestFor(oom.size, oom.context))) {
        allocator.free(*handle);
      } else if (!prediction.oom) {
        prediction.oom = {now, oom.size, oom.stack};
      }
      emptied = false;
    } else if (event.action == Action::SegmentAlloc && conf == recorded_) {
      segmentAddress = device_.segmentChanges[event.subject].address;
    } else if (const auto release = givesBack(event.action) ? releases_.find(now) : releases_.end();
               release != releases_.end()) {
      // One call gives back many segments.
      if (!std::exchange(emptied, true)) allocator.release();
      releasePrivatePools(allocator, release->second);
    }
  }
  prediction.retries = allocator.retries();
  return prediction;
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
  const Bytes tolerance = index_.levels.peak().level.reserved / 100;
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
