#pragma once

#include <chrono>

#include "core/agent/channel.h"
#include "core/agent/records.h"

namespace tidemark::agent {

/// Once a record does not fit, it takes no more, so that what the collector has is exact.
class RingWriter {
 public:
  explicit RingWriter(const live::Descriptor& memory);
  RingWriter(const RingWriter&) = delete;
  ~RingWriter();

  template <class Typed>
  void write(const Typed& typed, std::string_view text = {}) {
    writeRecord(live::Record(typed, 0, text));
  }
  void writeRecord(live::Record record);
  void fail(live::Ring::Failure failure);
  void close() { failed_ = true; }
  bool failed() const { return failed_; }

 private:
  bool waitForRoom(std::uint64_t end);

  live::Ring* ring_ = nullptr;
  bool failed_ = false;
  std::uint64_t head_ = 0;
  std::uint64_t knownTail_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  live::Encoder encoder_;
};

}  // namespace tidemark::agent
