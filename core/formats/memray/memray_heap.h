#pragma once

#include <map>

#include "core/model/limits.h"
#include "core/model/trace.h"

namespace tidemark {

/// Pairs a process's calls of malloc, free, mmap and munmap. What it never saw allocated, it ignores.
class MemrayHeap {
 public:
  /// `expectedCalls` may be wrong.
  explicit MemrayHeap(std::size_t expectedCalls);

  void allocate(Address address, Bytes size, StackId stack) {
    const auto [entry, added] = live_.try_emplace(address);
    if (!added) end(entry->second);
    entry->second = begin(address, size, stack);
  }
  void free(Address address) {
    const auto entry = live_.find(address);
    if (entry == live_.end()) return;
    end(entry->second);
    live_.erase(entry);
  }
  /// It replaces what was mapped there.
  void map(Address address, Bytes size, StackId stack);
  /// What is left of a mapping becomes a new block.
  void unmap(Address address, Bytes size);

  /// Makes a gap of what has happened after that moment.
  void thinFrom(Moment from, std::span<Track::Sample> samples);

  void setTime(Microseconds time) { now_ = std::max(now_, time + 1); }
  Moment lastMoment() const { return trace.pairedEvents.size(); }

  DeviceTrace trace{
      .kind = DeviceKind::Cpu, .initialState = DeviceState(), .atMost = {.reserved = true, .tensors = false}};

 private:
  Moment add(Action action, BlockId block) {
    limits::check(lastMoment(), limits::kEvents, "events");
    Event& event = trace.pairedEvents.emplace_back();
    event.time = now_;
    event.subject = block;
    event.action = action;
    return lastMoment();
  }

  BlockId begin(Address address, Bytes size, StackId stack) {
    limits::check(total_ += size, limits::kTotalBytes, "bytes allocated in all");
    const BlockId id(trace.pairedBlocks.size());
    Block& block = trace.pairedBlocks.emplace_back();
    block.address = address;
    block.requested = block.size = size;
    block.born = add(Action::Alloc, id);
    block.stack = stack;
    return id;
  }

  void end(BlockId id) {
    Block& block = trace.pairedBlocks[id];
    block.released = block.freed = add(Action::FreeCompleted, id);
  }

  void addMapping(Address address, Address end, StackId stack);

  HashMap<Address, BlockId> live_;
  std::map<Address, BlockId> mappings_;
  Microseconds now_ = 1;  // the builder takes a time of 0 for none
  Bytes total_ = 0;
};

}  // namespace tidemark
