#pragma once

#include <concepts>
#include <string>

#include "core/base/hash_map.h"
#include "core/files/output_file.h"

namespace tidemark {

/// Writes plain data in pickle's protocol 2. Equal strings are written once.
class PickleWriter {
 public:
  explicit PickleWriter(OutputFile& file);
  void finish();

  void write(std::string_view text);
  void write(const char* text) { write(std::string_view(text)); }
  void write(bool value);
  void write(std::uint64_t value);
  void write(std::signed_integral auto value) { writeSigned(value); }
  void write(const std::pair<std::uint64_t, std::uint64_t>& pair);

  /// A value, or a function that writes one, under a key of the dict that is being written.
  template <class Value>
  void entry(std::string_view key, const Value& value) {
    write(key);
    if constexpr (std::invocable<Value>) {
      value();
    } else {
      write(value);
    }
  }

  void dict(std::invocable auto writeEntries) {
    bytes_ += "}(";
    writeEntries();
    bytes_ += 'u';
    flushIfFull();
  }

  void list(std::invocable auto writeItems) {
    bytes_ += "](";
    writeItems();
    bytes_ += 'e';
  }

  /// Ends a batch of the list that is being written, which keeps a reader's stack short.
  void endBatch() { bytes_ += "e("; }

  /// Writes a value the first time, and from then on a reference to it. `memo` starts as 0.
  void shared(std::uint32_t& memo, std::invocable auto writeValue) {
    if (memo != 0) return refer('h', 'j', memo - 1);
    writeValue();
    refer('q', 'r', memos_);
    memo = ++memos_;
  }

 private:
  void writeSigned(std::int64_t value);
  void writeLittleEndian(std::uint64_t value, int size);
  void refer(char shortCode, char longCode, std::uint32_t memo);
  void flushIfFull();

  OutputFile& file_;
  std::string bytes_;
  std::uint32_t memos_ = 0;
  /// Its keys are the caller's, which must keep them.
  HashMap<std::string_view, std::uint32_t> strings_;
};

}  // namespace tidemark
