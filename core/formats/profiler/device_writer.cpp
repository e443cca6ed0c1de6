#include "core/formats/profiler/device_writer.h"

namespace tidemark {

DeviceWriter::DeviceWriter(DeviceKind kind, int index, Coverage atMost)
    : trace{.kind = kind, .index = index, .initialState = DeviceState(), .atMost = atMost} {
  trace.atMost.reserved = true;
  trace.atMost.segments = false;
}

void DeviceWriter::addOlderBlock(Address address, Bytes size, StackId stack, ContextId context) {
  limits::check(size, limits::kBlockBytes, "bytes in a block");
  trace.initialState->blocks.push_back(
      {.address = address, .requested = size, .size = size, .stack = stack, .context = context});
}

void DeviceWriter::setReserved(Bytes total, StackId stack) {
  limits::check(total, limits::kBlockBytes, "bytes in a block");
  if (!std::exchange(trace.hasSegments, true)) {
    trace.initialState->segments.push_back({.size = total, .expandable = true});
  } else if (total != reserved_) {
    add(TraceEvent{static_cast<Address>(std::min(total, reserved_)), std::abs(total - reserved_), now, stack,
                   0, total > reserved_ ? Action::SegmentMap : Action::SegmentUnmap});
  }
  reserved_ = total;
}

void Filler::startWith(Bytes total) {
  if (total <= 0) return;
  blocks_.emplace_back(writer_->madeUpAddress(), total_ = total);
  writer_->addOlderBlock(blocks_.back().first, total, stack_, context_);
}

void Filler::set(Bytes total) {
  for (; total_ > total && !blocks_.empty(); blocks_.pop_back()) {
    writer_->free(blocks_.back().first);
    total_ -= blocks_.back().second;
  }
  if (total <= total_) return;
  blocks_.emplace_back(writer_->madeUpAddress(), total - total_);
  writer_->allocate(blocks_.back().first, total - total_, stack_, context_);
  total_ = total;
}

}  // namespace tidemark
