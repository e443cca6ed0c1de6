#pragma once

#include <bit>
#include <cstring>
#include <utility>

#include "core/formats/io/input.h"

namespace tidemark {

static_assert(std::endian::native == std::endian::little);

struct EndOfInput : std::exception {};

/// Reads a binary format field by field, at the cost of one comparison each. Throws EndOfInput.
class ByteReader {
 public:
  /// `onSlide` runs once for each window of input, which suits checks too slow for every field.
  explicit ByteReader(Input& input, std::function<void()> onSlide = {})
      : input_(input), onSlide_(std::move(onSlide)) {}

  /// Valid until the next call.
  const char* take(std::size_t count) {
    if (available() < count) [[unlikely]] {
      slide(count);
      if (available() < count) throw EndOfInput();
    }
    return std::exchange(next_, next_ + count);
  }

  template <class Number>
  Number read() {
    Number number;
    std::memcpy(&number, take(sizeof number), sizeof number);
    return number;
  }

  /// What is in memory and unread: at least `count` bytes, unless the input ends sooner.
  std::string_view rest(std::size_t count = 0) {
    if (available() < count) slide(count);
    return {next_, available()};
  }
  std::uint64_t position() const { return input_.position() + (next_ - windowStart_); }

 private:
  std::size_t available() const { return end_ - next_; }

  [[gnu::noinline]] void slide(std::size_t count) {
    input_.skip(next_ - windowStart_);
    const std::string_view window = input_.peek(count);
    windowStart_ = next_ = window.data();
    end_ = next_ + window.size();
    if (onSlide_) onSlide_();
  }

  Input& input_;
  std::function<void()> onSlide_;
  const char* windowStart_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace tidemark
