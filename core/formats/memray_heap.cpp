#include "core/formats/memray_heap.h"

namespace tidemark {
namespace {

/// An allocator may hand out the first byte of a mapping, and the two blocks need different addresses.
Address blockAddress(Address mapping) {
  return mapping | 1;
}

}  // namespace

void MemrayHeap::map(Address address, Bytes size, StackId stack) {
  unmap(address, size);
  addMapping(address, address + size, stack);
}

void MemrayHeap::addMapping(Address address, Address end, StackId stack) {
  if (end <= address) return;
  mappings_[address] = {end, stack};
  allocate(blockAddress(address), static_cast<Bytes>(end - address), stack);
}

void MemrayHeap::unmap(Address address, Bytes size) {
  const Address end = address + size;
  auto next = mappings_.upper_bound(address);
  if (next != mappings_.begin() && std::prev(next)->second.end > address) --next;
  while (address < end && next != mappings_.end() && next->first < end) {
    const auto [start, mapping] = *next;
    next = mappings_.erase(next);
    free(blockAddress(start));
    addMapping(start, address, mapping.stack);
    addMapping(end, mapping.end, mapping.stack);
  }
}

}  // namespace tidemark
