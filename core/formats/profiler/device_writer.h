#pragma once

#include "core/model/limits.h"
#include "core/model/trace.h"

namespace tidemark {

/// Writes the trace of a device for a format that pairs its own events and knows how it starts.
class DeviceWriter {
 public:
  DeviceWriter(DeviceKind kind, int index, Coverage atMost);

  /// One that tells a block apart where the file gives none. It is odd, which no real one is.
  Address madeUpAddress() { return lastMadeUp_ += 2; }

  void addOlderBlock(Address address, Bytes size, StackId stack = kEmptyStack, ContextId context = 0);
  void allocate(Address address, Bytes size, StackId stack, ContextId context = 0) {
    limits::check(size, limits::kBlockBytes, "bytes in a block");
    add(TraceEvent{address, size, now, stack == kEmptyStack ? StackId{NoStack} : stack, context,
                   Action::Alloc});
  }
  void free(Address address, StackId stack = kEmptyStack) {
    add(TraceEvent{address, 0, now, stack, 0, Action::FreeCompleted});
  }
  void add(const TraceEvent& event) {
    limits::check(trace.events.size(), limits::kEvents, "events");
    trace.events.push_back(event);
  }
  /// For a file that gives only the total. The first call says how much there was at the start.
  void setReserved(Bytes total, StackId stack);
  Bytes reserved() const { return reserved_; }

  std::uint32_t position() const { return trace.events.size(); }

  DeviceTrace trace;
  Microseconds now = 0;

 private:
  Address lastMadeUp_ = 1;
  Bytes reserved_ = 0;
};

/// Made-up blocks that stand for bytes of which a file gives only the total.
class Filler {
 public:
  Filler(DeviceWriter& writer, StackId stack, ContextId context = 0)
      : writer_(&writer), stack_(stack), context_(context) {}

  void startWith(Bytes total);
  /// The level never passes the higher of the old total and this one. Below 0 counts as 0.
  void set(Bytes total);
  Bytes total() const { return total_; }

 private:
  DeviceWriter* writer_;
  StackId stack_;
  ContextId context_;
  std::vector<std::pair<Address, Bytes>> blocks_;
  Bytes total_ = 0;
};

}  // namespace tidemark
