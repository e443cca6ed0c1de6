#pragma once

#include <optional>
#include <thread>
#include <vector>

#include "core/agent/torch_api.h"
#include "core/base/hash_map.h"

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
  explicit CudaTracker(Recorder& recorder) : recorder_(recorder) {}

  /// Whether the calling thread is the one to take the snapshot that the trace continues.
  bool beginJoining();
  /// `fresh` is the allocation that led to it, if one did. A null `snapshot` settles for reports.
  void finishJoining(const void* snapshot, const UsageReport& fresh);
  bool waiting() const { return state_ == State::Waiting; }

  void trace(const void* entry);
  void report(const UsageReport& report);
  void reportOom(live::Field device, live::Field bytes);
  /// Writes a record, once what must come before it is written.
  void emit(const live::Record& record, live::Field device);

 private:
  enum class State : std::uint8_t { Waiting, Joining, Tracing, ReportsOnly };
  struct DeviceState {
    bool pastSnapshot = false;
    live::Field reserved = 0;
    /// Traced, and waiting for the report of its size.
    std::optional<live::Alloc> unsized;
  };

  void adoptSegment(const char* segment, const UsageReport& fresh);
  bool traces(const DeviceState& device) const {
    return state_ == State::Tracing || (state_ == State::Joining && device.pastSnapshot);
  }

  Recorder& recorder_;
  State state_ = State::Waiting;
  std::thread::id joiner_;
  HashMap<live::Field, DeviceState> devices_;
  std::vector<live::Record> heldBack_;
};

/// Starts to follow the allocator's trace, if CUDA is in use by now. It calls PyTorch, so not under the
/// recorder's lock.
void joinCudaAllocator(const UsageReport& fresh = {});

}  // namespace tidemark::agent
