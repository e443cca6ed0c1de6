#pragma once

#include <chrono>
#include <vector>

#include "core/channel/channel.h"
#include "core/wire/records.h"

namespace tidemark::agent {

/// Once a record does not fit, it takes no more, so that what the collector has is exact.
class RingWriter {
 public:
  explicit RingWriter(const Descriptor& memory);
  RingWriter(const RingWriter&) = delete;
  ~RingWriter();

  template <class Typed>
  void write(const Typed& typed, std::string_view text = {}) {
    writeRecord(live::Record(typed, 0, text));
  }
  void writeRecord(live::Record record);
  void fail(live::Ring::Failure failure);
  void setSearching(bool on) { ring_->isSearching = on; }
  void close() { failed_ = true; }
  bool failed() const { return failed_; }
  const live::Ring* ring() const { return ring_; }

 private:
  void takeBackReadPages();
  bool turnPage();

  live::Ring* ring_ = nullptr;
  bool failed_ = false;
  std::uint64_t head_ = 0;
  char* page_ = nullptr;
  /// How many pages of the queue have been read and taken back.
  std::uint64_t pagesTakenBack_ = 0;
  std::vector<std::uint16_t> sparePages_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  live::Encoder encoder_;
};

}  // namespace tidemark::agent
