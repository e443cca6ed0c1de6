#include "core/agent/cuda_tracker.h"

#include "core/agent/recorder.h"

namespace tidemark::agent {
namespace {

using Layout = TorchLayout;
using live::Field;

/// Visits the elements of a std::vector.
template <class Visit>
void forEachElement(const void* vector, std::size_t stride, Visit visit) {
  const auto* end = fieldOf<const char*>(vector, sizeof(void*));
  for (const auto* element = fieldOf<const char*>(vector, 0); element < end; element += stride)
    visit(element);
}

}  // namespace

bool CudaTracker::beginJoining() {
  if (state_ != State::Waiting) return false;
  state_ = State::Joining;
  joiner_ = std::this_thread::get_id();
  return true;
}

void CudaTracker::finishJoining(const void* snapshot, const UsageReport& fresh) {
  state_ = snapshot ? State::Tracing : State::ReportsOnly;
  if (!snapshot) {
    recorder_.note(
        "The GPU allocator's trace is out of reach (an unknown or stripped build, ROCm, or another backend "
        "such "
        "as cudaMallocAsync). Sizes are rounded, and segments, streams and older blocks are missing.",
        true);
    if (fresh.change != 0) report(fresh);
    return;
  }
  forEachElement(snapshot, Layout::kSegmentInfo, [&](const char* segment) { adoptSegment(segment, fresh); });
  for (const live::Record& record : std::exchange(heldBack_, {})) recorder_.ring.writeRecord(record);
}

void CudaTracker::adoptSegment(const char* segment, const UsageReport& fresh) {
  const auto word = [&](std::size_t at) { return fieldOf<Field>(segment, at); };
  const Field device = fieldOf<std::int8_t>(segment, 0) + 1;
  Field address = word(Layout::kSegmentAddress);
  live::Record record(live::OlderSegment{device, address, word(Layout::kSegmentSize),
                                         fieldOf<bool>(segment, Layout::kSegmentExpandable),
                                         word(Layout::kSegmentStream), 0, word(Layout::kSegmentPool),
                                         word(Layout::kSegmentPool + sizeof(Field))});
  // A program that was launched joins at its first allocation, which is not older than the recording.
  const bool first = fresh.change > 0 && fresh.allocated == static_cast<Field>(fresh.change) &&
                     fresh.address == address && fresh.reserved == word(Layout::kSegmentSize);
  if (first) record.kind = live::Kind::Reserve;
  recorder_.ring.writeRecord(record);
  devices_[device].reserved += word(Layout::kSegmentSize);
  forEachElement(segment + Layout::kSegmentBlocks, Layout::kBlockInfo, [&](const char* block) {
    const auto size = fieldOf<Field>(block, 0);
    const auto requested = fieldOf<Field>(block, Layout::kBlockRequested);
    const bool isFresh = fresh.change > 0 && fresh.address == address;
    live::Alloc alloc = isFresh ? recorder_.describeAllocation(device, address, requested)
                                : live::Alloc{device, address, requested};
    alloc.size = size;
    alloc.stream = word(Layout::kSegmentStream);
    address += size;
    if (isFresh) {
      recorder_.ring.write(alloc);
    } else if (fieldOf<bool>(block, Layout::kBlockActive)) {
      recorder_.ring.write(
          live::OlderBlock{alloc, live::NoPurpose, !fieldOf<bool>(block, Layout::kBlockAllocated)});
    }
  });
}

void CudaTracker::emit(const live::Record& record, Field device) {
  if (state_ == State::Joining && device != live::kCpu) return heldBack_.push_back(record);
  recorder_.ring.writeRecord(record);
}

void CudaTracker::trace(const void* entry) {
  const auto action = fieldOf<Layout::TraceAction>(entry, 0);
  const Field code = fieldOf<std::int8_t>(entry, Layout::kEntryDevice) + 1;
  DeviceState& device = devices_[code];
  if (action == Layout::Snapshot && joiner_ == std::this_thread::get_id()) device.pastSnapshot = true;
  if (!traces(device)) return;
  const auto send = [&](const auto& typed) { emit(live::Record(typed), code); };
  if (device.unsized) send(*std::exchange(device.unsized, std::nullopt));
  const auto address = fieldOf<Field>(entry, Layout::kEntryAddress);
  const auto size = fieldOf<Field>(entry, Layout::kEntrySize);
  const auto stream = fieldOf<Field>(entry, Layout::kEntryStream);
  const bool expandable = action == Layout::SegmentMap || action == Layout::SegmentUnmap;
  switch (action) {
    case Layout::Alloc:
      device.unsized = recorder_.describeAllocation(code, address, size);
      device.unsized->stream = stream;
      return;
    case Layout::FreeRequested: return send(live::Release{code, address});
    case Layout::FreeCompleted: return recorder_.free(code, address);
    case Layout::SegmentAlloc:
    case Layout::SegmentMap:
      device.reserved += size;
      return send(live::Reserve{code, address, size, expandable, stream, recorder_.currentStack()});
    case Layout::SegmentFree:
    case Layout::SegmentUnmap:
      device.reserved -= size;
      return send(live::Unreserve{code, address, size, expandable, stream});
    case Layout::Oom: return send(live::Oom{code, size, recorder_.currentStack(), true, address, stream});
    default: return;
  }
}

void CudaTracker::report(const UsageReport& report) {
  DeviceState& device = devices_[report.device];
  if (traces(device)) {
    if (device.unsized && device.unsized->address == report.address && report.change > 0) {
      device.unsized->size = report.change;
      emit(live::Record(*std::exchange(device.unsized, std::nullopt)), report.device);
    }
    if (state_ == State::Joining || device.reserved == report.reserved) return;
    state_ = State::ReportsOnly;
    recorder_.note(
        "The GPU allocator's trace stopped agreeing with its totals, so from there on sizes are rounded and "
        "segments are missing.",
        true);
  } else if (state_ == State::ReportsOnly) {
    recorder_.ring.write(live::Totals{report.device, report.allocated - report.change, report.reserved});
    if (report.change < 0) return recorder_.free(report.device, report.address, -report.change);
    live::Alloc alloc = recorder_.describeAllocation(report.device, report.address, report.change);
    alloc.size = report.change;
    recorder_.ring.write(alloc);
  }
}

void CudaTracker::reportOom(Field device, Field bytes) {
  if (!traces(devices_[device]))
    emit(live::Record(live::Oom{device, bytes, recorder_.currentStack()}), device);
}

}  // namespace tidemark::agent
