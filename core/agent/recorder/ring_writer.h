#pragma once

#include <vector>

#include "core/agent/recorder/tick_clock.h"
#include "core/channel/channel.h"
#include "core/wire/record_codec.h"

namespace tidemark::agent {

/// Once a record does not fit, it takes no more, so that what the collector has is exact.
class RingWriter {
 public:
  explicit RingWriter(const Descriptor& memory);
  RingWriter(const RingWriter&) = delete;
  ~RingWriter();

  template <class Typed>
  void write(const Typed& typed, std::string_view text = {}) {
    const std::span fields(reinterpret_cast<const live::Field*>(&typed), sizeof typed / sizeof(live::Field));
    writeFields(Typed::kKind, fields, text.substr(0, live::kLongestText));
  }
  void writeRecord(const live::Record& record) { writeFields(record.kind, record.fields, record.text); }
  /// Since the recording began.
  std::chrono::nanoseconds now() { return clock_.now(); }
  void fail(live::Ring::Failure failure);
  void setSearching(bool on) { ring_->isSearching = on; }
  void close() { failed_ = true; }
  bool failed() const { return failed_; }
  const live::Ring* ring() const { return ring_; }

 private:
  void writeFields(live::Kind kind, std::span<const live::Field> fields, std::string_view text);
  void copyAcrossPages(std::string_view bytes);
  void takeBackReadPages();
  bool turnPage();

  live::Ring* ring_ = nullptr;
  bool failed_ = false;
  std::uint64_t head_ = 0;
  char* page_ = nullptr;
  TickClock clock_;
  live::Encoder encoder_;
  /// For a record that may not fit in its page.
  std::array<char, live::Encoder::kRoom + live::kLongestText> spill_{};
  /// How many pages of the queue have been read and taken back.
  std::uint64_t pagesTakenBack_ = 0;
  std::vector<std::uint16_t> sparePages_;
};

}  // namespace tidemark::agent
