#include "core/analysis/compare/continuation.h"

#include <boost/container_hash/hash.hpp>

namespace tidemark {
namespace {

Moment droppedEvents(const Device& before, const Device& after) {
  if (before.events.empty() || after.events.empty()) return before.lastMoment();
  // Events share times, so both are counted up to a time that both have whole.
  const auto earlier = [&](const Device& device) {
    return std::ranges::lower_bound(device.events, before.events.back().time, {}, &Event::time) -
           device.events.begin();
  };
  if (after.events.front().time > before.events.back().time) return before.lastMoment();
  return static_cast<Moment>(std::max<std::ptrdiff_t>(earlier(before) - earlier(after), 0));
}

/// By stack; unlike ids, they are the same in every recording.
std::vector<std::size_t> hashesOf(const StackTable& stacks) {
  std::vector<std::size_t> frames(stacks.frameCount());
  for (FrameId id{}; id < frames.size(); ++id)
    frames[id] = boost::hash_value(std::tuple(stacks.file(id), stacks.function(id), stacks.frame(id).line));
  return stacks.derive<std::size_t>(0, [&](std::size_t hash, StackId stack) {
    boost::hash_combine(hash, frames[stacks.innermost(stack)]);
    return hash;
  });
}

}  // namespace

Continuation::Continuation(const DeviceIndex& before, const DeviceIndex& after)
    : before_(before), after_(after), dropped_(droppedEvents(before.device, after.device)) {}

Moment Continuation::moment(Moment moment) const {
  const Device& device = after_.device;
  const Moment shifted = std::min(std::max(moment, dropped_) - dropped_, device.lastMoment());
  if (device.gaps.empty() || shifted > device.gaps.back().range.last || moment == 0) return shifted;
  // Up to the last gap, the events that were dropped lie anywhere, so only the clock tells.
  if (before_.device.events[moment - 1].time == device.events[std::min(moment, device.lastMoment()) - 1].time)
    return std::min(moment, device.lastMoment());
  return device.momentAt(before_.device.events[moment - 1].time - device.events.front().time);
}

BlockId Continuation::block(BlockId block) const {
  const Block& old = before_.device.blocks[block];
  const Device& device = after_.device;
  if (device.gaps.empty() && old.freed <= dropped_) return kNoBlock;
  const Moment born = moment(old.born);
  for (BlockId id = device.blocksBornBefore(born), end = device.blocksBornBefore(born + 1); id < end; ++id) {
    if (device.blocks[id].address == old.address && device.blocks[id].requested == old.requested) return id;
  }
  // If it was made in what is now a gap, it is born where that ends.
  const auto gap =
      std::ranges::lower_bound(device.gaps, born + 1, {}, [](const Gap& each) { return each.range.last; });
  if (gap == device.gaps.end()) return kNoBlock;
  for (BlockId id = device.blocksBornBefore(gap->range.first),
               end = device.blocksBornBefore(gap->range.last + 1);
       id < end; ++id) {
    if (device.blocks[id].address == old.address && device.blocks[id].requested == old.requested) return id;
  }
  return kNoBlock;
}

StackId Continuation::stack(StackId stack) const {
  const std::vector<std::size_t> hashes = hashesOf(after_.stacks);
  const auto found = std::ranges::find(hashes, hashesOf(before_.stacks)[stack]);
  return found == hashes.end() ? kEmptyStack : static_cast<StackId>(found - hashes.begin());
}

BlockMask Continuation::alike(const BlockMask& blocks) const {
  const std::vector<std::size_t> before = hashesOf(before_.stacks);
  HashSet<std::size_t> wanted;
  for (BlockId id{}; id < blocks.size(); ++id) {
    if (blocks[id]) wanted.insert(before[before_.device.blocks[id].stack]);
  }
  const std::vector<std::size_t> after = hashesOf(after_.stacks);
  return maskWhere(after_.device, [&](const Block& block) { return wanted.contains(after[block.stack]); });
}

}  // namespace tidemark
