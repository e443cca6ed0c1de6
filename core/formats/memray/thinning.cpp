#include "core/formats/memray/thinning.h"

namespace tidemark {
namespace {

Moment highestMomentAfter(const DeviceTrace& trace, Moment from) {
  std::pair<Bytes, Moment> highest{0, from};
  Bytes level = 0;
  for (Moment at = from; at < trace.pairedEvents.size(); ++at) {
    const Event& event = trace.pairedEvents[at];
    if (event.action == Action::Other) continue;
    level += (event.action == Action::Alloc ? 1 : -1) * trace.pairedBlocks[event.subject].size;
    if (level > highest.first) highest = {level, at + 1};
  }
  return highest.second;
}

std::uint64_t droppedFrom(const DeviceTrace& trace) {
  return trace.gaps.empty() ? 0 : trace.gaps.back().droppedSoFar.value_or(0);
}

}  // namespace

void thinOut(DeviceTrace& trace, Moment from, std::span<Track::Sample> samples,
             const std::function<void(BlockId, BlockId)>& moved) {
  std::vector<Event>& events = trace.pairedEvents;
  std::vector<Block>& blocks = trace.pairedBlocks;
  const Moment peak = highestMomentAfter(trace, from);
  const BlockId first(std::ranges::upper_bound(blocks, from, {}, &Block::born) - blocks.begin());
  const Microseconds endsAt = events.back().time;
  std::vector<BlockId> newIds(blocks.size() - first, kNoBlock);
  auto sample = std::ranges::upper_bound(samples, from, {}, &Track::Sample::moment);
  BlockId nextBlock = first;
  Moment kept = from;
  for (Moment at = from; at < events.size(); ++at) {
    Event event = events[at];
    const BlockId id = event.block();
    if (event.action == Action::Alloc && (blocks[id].freed == kNever || blocks[id].liveAt(peak))) {
      newIds[id - first] = nextBlock;
      blocks[nextBlock] = blocks[id];
      if (blocks[nextBlock].freed == kNever) moved(id, nextBlock);
      ++nextBlock;
    }
    event.subject = id < first ? id : newIds[id - first];
    if (event.block() != kNoBlock) {
      events[kept++] = event;
      Block& block = blocks[event.subject];
      if (event.action == Action::Alloc) {
        block.born = kept;
      } else {
        block.released = block.freed = kept;
      }
    }
    for (; sample != samples.end() && sample->moment == at + 1; ++sample) sample->moment = kept;
  }
  const std::uint64_t dropped = events.size() - kept + droppedFrom(trace);
  blocks.resize(nextBlock);
  events.resize(kept);
  events.push_back({.time = endsAt});
  trace.gaps.push_back({.range = {from + 1, kept + 1}, .droppedSoFar = dropped});
}

std::size_t eventsBeforeThinning(const DeviceTrace& trace) {
  // Each gap ends in an event that only tells the time.
  return trace.pairedEvents.size() - trace.gaps.size() + droppedFrom(trace);
}

}  // namespace tidemark
