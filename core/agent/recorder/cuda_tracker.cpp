#include "core/agent/recorder/cuda_tracker.h"

#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {

using Layout = TorchLayout;
using live::Field;

bool CudaTracker::beginJoining() {
  if (state_ != State::Waiting) return false;
  state_ = State::Joining;
  joiner_ = std::this_thread::get_id();
  return true;
}

void CudaTracker::finishJoining(const std::optional<AllocatorSnapshot>& snapshot) {
  const std::vector<live::Record> heldBack = std::exchange(heldBack_, {});
  if (state_ != State::Joining) return;
  state_ = snapshot && devicesInSnapshot_ > 0 ? State::Tracing : State::ReportsOnly;
  if (state_ != State::Tracing) return;
  if (snapshot->settings) ring_.write(live::Settings{}, *snapshot->settings);
  for (const live::OlderSegment& segment : snapshot->segments) {
    ring_.write(segment);
    stateOf(segment.device).reserved += segment.size;
  }
  for (const live::OlderBlock& block : snapshot->blocks) ring_.write(block);
  for (const live::Record& record : heldBack) ring_.writeRecord(record);
}

/// PyTorch labels every such entry as device 0, so they are counted. All but its size is zero, which also
/// checks the layout.
void CudaTracker::passSnapshot(const void* entry) {
  if (state_ != State::Joining || joiner_ != std::this_thread::get_id()) return;
  if (fieldOf<Field>(entry, Layout::kEntryAddress) != 0 || fieldOf<Field>(entry, Layout::kEntryStream) != 0)
    state_ = State::ReportsOnly;
  entriesHavePools_ = fieldOf<Field>(entry, Layout::kEntryPool) == 0;
  ++devicesInSnapshot_;
}

bool CudaTracker::trace(const void* entry, PoolId pool) {
  const auto action = fieldOf<Layout::TraceAction>(entry, 0);
  const Field code = fieldOf<std::int8_t>(entry, Layout::kEntryDevice) + 1;
  if (action == Layout::Snapshot) {
    passSnapshot(entry);
  } else if (traces(code)) {
    follow(entry, code, pool);
  }
  return action == Layout::Oom && traces(code);
}

void CudaTracker::follow(const void* entry, Field code, PoolId pool) {
  DeviceState& device = stateOf(code);
  const auto send = [&](const auto& typed) { emit(typed, code); };
  if (device.unsized) send(*std::exchange(device.unsized, std::nullopt));
  const auto address = fieldOf<Field>(entry, Layout::kEntryAddress);
  const auto size = fieldOf<Field>(entry, Layout::kEntrySize);
  const auto stream = fieldOf<Field>(entry, Layout::kEntryStream);
  switch (fieldOf<Layout::TraceAction>(entry, 0)) {
    case Layout::Alloc:
      device.unsized = recorder_.describeAllocation(code, address, size);
      device.unsized->block.stream = stream;
      return;
    case Layout::FreeRequested: recorder_.beforeFree(); return send(live::Release{code, address});
    case Layout::FreeCompleted: return recorder_.free(code, address);
    case Layout::SegmentAlloc:
    case Layout::SegmentMap:
    case Layout::SegmentFree:
    case Layout::SegmentUnmap: return changeSegment(entry, code, pool);
    case Layout::Oom: return send(live::Oom{code, size, recorder_.currentStack(), true, address, stream});
    default: return;
  }
}

[[gnu::cold, gnu::noinline]] void CudaTracker::changeSegment(const void* entry, Field device, PoolId pool) {
  const auto action = fieldOf<Layout::TraceAction>(entry, 0);
  const auto size = fieldOf<Field>(entry, Layout::kEntrySize);
  if (!isSegmentSize(size)) return distrustTrace();
  const bool reserves = action == Layout::SegmentAlloc || action == Layout::SegmentMap;
  if (!reserves) recorder_.beforeFree();
  if (entriesHavePools_) pool = fieldOf<PoolId>(entry, Layout::kEntryPool);
  // The stack of a release tells a retry, which has that of its request, from a call of empty_cache().
  const live::Reserve segment{device,
                              fieldOf<Field>(entry, Layout::kEntryAddress),
                              size,
                              action == Layout::SegmentMap || action == Layout::SegmentUnmap,
                              fieldOf<Field>(entry, Layout::kEntryStream),
                              recorder_.currentStack(),
                              pool.high,
                              pool.low};
  stateOf(device).reserved += reserves ? size : -size;
  reserves ? emit(segment, device) : emit(std::bit_cast<live::Unreserve>(segment), device);
}

[[gnu::cold, gnu::noinline]] void CudaTracker::distrustTrace() {
  state_ = State::ReportsOnly;
  toldOfReports_ = true;
  recorder_.note(
      "The GPU allocator's trace stopped agreeing with its totals, so from there on sizes are rounded and "
      "segments are missing.",
      {.urgent = true});
}

void CudaTracker::report(const UsageReport& report) {
  if (traces(report.device)) {
    DeviceState& device = stateOf(report.device);
    std::optional<live::IdentifiedAlloc>& alloc = device.unsized;
    const bool agrees = (!alloc || (alloc->block.address == report.address && report.change > 0)) &&
                        (state_ == State::Joining || device.reserved == report.reserved);
    if (agrees && alloc) {
      alloc->block.size = report.change;
      emit(*alloc, report.device);
    }
    alloc.reset();
    if (agrees) return;
    distrustTrace();
  }
  if (state_ != State::ReportsOnly) return;
  if (!std::exchange(toldOfReports_, true)) {
    recorder_.note(
        "The GPU allocator's trace is out of reach (an unknown or stripped build, or ROCm). Sizes are "
        "rounded, and segments, streams and older blocks are missing.",
        {.urgent = true});
  }
  reportTotals(report);
}

[[gnu::cold, gnu::noinline]] void CudaTracker::reportTotals(const UsageReport& report) {
  if (report.change <= 0) recorder_.beforeFree();
  const Field before = std::max<std::int64_t>(static_cast<std::int64_t>(report.allocated) - report.change, 0);
  ring_.write(live::Totals{report.device, before, report.reserved});
  if (report.address == 0) return;
  if (report.change <= 0) return recorder_.free(report.device, report.address, -report.change);
  live::IdentifiedAlloc alloc = recorder_.describeAllocation(report.device, report.address, report.change);
  alloc.block.size = report.change;
  ring_.write(alloc);
}

void CudaTracker::reportOom(Field device, Field bytes) {
  emit(live::Oom{device, bytes, recorder_.currentStack()}, device);
}

}  // namespace tidemark::agent
