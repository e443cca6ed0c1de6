#include "core/formats/memray/memray_heap.h"

#include "core/base/large_vector.h"
#include "core/formats/memray/thinning.h"

namespace tidemark {

MemrayHeap::MemrayHeap(std::size_t expectedCalls) {
  constexpr std::size_t kMostReserved = 40'000'000;
  // Unmapping part of a mapping makes more than one event. Untouched pages cost nothing.
  const std::size_t events = std::min(expectedCalls, kMostReserved) / 8 * 9;
  reserveLarge(trace.pairedEvents, events);
  reserveLarge(trace.pairedBlocks, events);
}

void MemrayHeap::map(Address address, Bytes size, StackId stack) {
  unmap(address, size);
  addMapping(address, address + size, stack);
}

void MemrayHeap::thinFrom(Moment from, std::span<Track::Sample> samples) {
  if (from == lastMoment()) return;
  thinOut(trace, from, samples, [&](BlockId was, BlockId is) {
    // One address may be both a mapping and a block within it.
    const Address address = trace.pairedBlocks[is].address;
    const auto block = live_.find(address);
    (block != live_.end() && block->second == was ? block->second : mappings_[address]) = is;
  });
}

void MemrayHeap::addMapping(Address address, Address end, StackId stack) {
  if (end > address) mappings_[address] = begin(address, static_cast<Bytes>(end - address), stack);
}

void MemrayHeap::unmap(Address address, Bytes size) {
  const Address last = address + size;
  const auto endOf = [&](auto mapping) { return mapping->first + trace.pairedBlocks[mapping->second].size; };
  auto next = mappings_.upper_bound(address);
  if (next != mappings_.begin() && endOf(std::prev(next)) > address) --next;
  while (address < last && next != mappings_.end() && next->first < last) {
    const auto [start, id] = *next;
    const Address mappedEnd = endOf(next);
    const StackId stack = trace.pairedBlocks[id].stack;
    next = mappings_.erase(next);
    end(id);
    addMapping(start, address, stack);
    addMapping(last, mappedEnd, stack);
  }
}

}  // namespace tidemark
