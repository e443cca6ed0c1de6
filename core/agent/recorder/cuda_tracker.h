#pragma once

#include <optional>
#include <thread>
#include <vector>

#include "core/agent/api/allocator_snapshot.h"
#include "core/agent/api/torch_api.h"
#include "core/agent/recorder/ring_writer.h"

namespace tidemark::agent {

class Recorder;

/// A call of c10::reportMemoryUsageToProfiler; the totals are those after it.
struct UsageReport {
  live::Field device = 0;
  live::Field address = 0;
  std::int64_t change = 0;
  live::Field allocated = 0;
  live::Field reserved = 0;
};

/// Merges two views of the CUDA caching allocator. Its trace has requested sizes, streams and segments; its
/// usage reports have block sizes, and are all that is used where the trace cannot be had.
class CudaTracker {
 public:
  CudaTracker(Recorder& recorder, RingWriter& ring) : recorder_(recorder), ring_(ring) {}

  /// Says that a snapshot and the trace will follow, so that the reports before them are not needed.
  void expectTrace() { state_ = State::Waiting; }
  /// Whether the calling thread is the one to take the snapshot that the trace continues.
  bool beginJoining();
  /// Without a snapshot, it settles for reports.
  void finishJoining(const std::optional<AllocatorSnapshot>& snapshot);

  /// `pool` is where the calling thread's request goes, for a PyTorch whose trace does not say.
  /// Returns whether it recorded an OOM.
  bool trace(const void* entry, PoolId pool);
  void report(const UsageReport& report);
  /// For an allocator that has no trace and no segments, such as cudaMallocAsync.
  void reportTotals(const UsageReport& report);
  /// For one that the trace has not given.
  void reportOom(live::Field device, live::Field bytes);
  /// Writes a record, once what must come before it is written.
  template <class Typed>
  void emit(const Typed& typed, live::Field device) {
    if (state_ == State::Joining && device != live::kCpu) [[unlikely]] {
      heldBack_.emplace_back(typed);
    } else {
      ring_.write(typed);
    }
  }

 private:
  enum class State : std::uint8_t { Waiting, Joining, Tracing, ReportsOnly };
  struct DeviceState {
    live::Field reserved = 0;
    /// Traced, and waiting for the report of its size.
    std::optional<live::IdentifiedAlloc> unsized;
  };

  bool traces(live::Field device) const {
    return state_ == State::Tracing || (state_ == State::Joining && device <= devicesInSnapshot_);
  }
  DeviceState& stateOf(live::Field device) { return devices_[device % devices_.size()]; }
  void passSnapshot(const void* entry);
  void follow(const void* entry, live::Field code, PoolId pool);
  void changeSegment(const void* entry, live::Field device, PoolId pool);
  void distrustTrace();

  Recorder& recorder_;
  RingWriter& ring_;
  State state_ = State::ReportsOnly;
  std::thread::id joiner_;
  /// The snapshot goes through the devices in order, and the trace of each counts from when it was reached.
  live::Field devicesInSnapshot_ = 0;
  bool entriesHavePools_ = false;
  bool toldOfReports_ = false;
  std::vector<live::Record> heldBack_;
  std::array<DeviceState, 256> devices_;
};

}  // namespace tidemark::agent
