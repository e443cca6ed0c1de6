#include "core/model/builder/segment_history.h"

#include <map>
#include <ranges>

namespace tidemark {
namespace {

/// Disjoint address ranges.
class AddressSpace {
 public:
  /// Takes out a range, handing each piece that it touched to `ended`; what is left of those pieces is
  /// born again at `now`. Returns the bytes taken out.
  template <class Ended>
  Bytes cut(Address first, Bytes size, Moment now, Ended ended) {
    const Address end = first + static_cast<Address>(size);
    Bytes removed = 0;
    auto piece = pieces.upper_bound(first);
    if (piece != pieces.begin() && std::prev(piece)->second.end() > first) --piece;
    while (piece != pieces.end() && piece->first < end) {
      Segment old = piece->second;
      piece = pieces.erase(piece);
      ended(old);
      removed += static_cast<Bytes>(std::min(old.end(), end) - std::max(old.address, first));
      old.born = now;
      if (old.address < first) keep(old, old.address, first);
      if (old.end() > end) keep(old, end, old.end());
    }
    return removed;
  }

  void add(const Segment& segment) {
    if (segment.end() > segment.address) pieces[segment.address] = segment;
  }

  std::map<Address, Segment> pieces;

 private:
  void keep(Segment segment, Address first, Address end) {
    segment.address = first;
    segment.size = static_cast<Bytes>(end - first);
    add(segment);
  }
};

bool reserves(Action action) {
  return action == Action::SegmentAlloc || action == Action::SegmentMap;
}

Segment segmentOf(const SegmentChange& change, Action action, Moment born) {
  const bool expandable = action == Action::SegmentMap || action == Action::SegmentUnmap;
  return {change.address, change.size, born, kNever, change.context, expandable};
}

}  // namespace

bool rebuildSegments(const DeviceTrace& trace, Device& device) {
  const auto actionOf = [&](const SegmentChange& change) { return device.events[change.moment - 1].action; };
  const auto ignore = [](const Segment&) {};
  AddressSpace space;
  Bytes unexplained = 0;
  HashMap<Address, ContextId> finalContexts;
  const std::optional<DeviceState>& known = trace.initialState ? trace.initialState : trace.finalState;
  for (const Segment& segment : known ? std::span(known->segments) : std::span<const Segment>()) {
    unexplained += segment.size - space.cut(segment.address, segment.size, 0, ignore);
    space.add(segment);
    if (!trace.initialState) finalContexts[segment.address] = segment.context;
  }
  for (const SegmentChange& change : device.segmentChanges | std::views::reverse) {
    if (trace.initialState) break;
    space.cut(change.address, change.size, 0, ignore);
    if (!reserves(actionOf(change))) space.add(segmentOf(change, actionOf(change), 0));
  }

  for (SegmentChange& change : device.segmentChanges) {
    change.delta = -space.cut(change.address, change.size, change.moment, [&](Segment ended) {
      ended.freed = change.moment;
      device.segments.push_back(ended);
    });
    if (!reserves(actionOf(change)) || change.address + change.size < change.address) continue;
    space.add(segmentOf(change, actionOf(change), change.moment));
    change.delta += change.size;
  }
  for (auto& [address, segment] : space.pieces) {
    // Before PyTorch 2.12 only the final state says which pool a segment is in.
    if (const auto final = finalContexts.find(address); final != finalContexts.end()) {
      segment.context = final->second;
    }
    device.segments.push_back(segment);
    unexplained -= segment.size;
  }
  std::ranges::stable_sort(device.segments, {}, &Segment::born);
  return unexplained == 0 || !trace.finalState;
}

}  // namespace tidemark
