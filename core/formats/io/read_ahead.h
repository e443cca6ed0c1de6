#pragma once

#include <functional>
#include <future>
#include <span>
#include <string_view>
#include <vector>

namespace tidemark {

/// Runs a decoder on another thread, one block ahead of its reader. Blocks are handed over, not copied.
class ReadAhead {
 public:
  /// Fills as much of a buffer as it likes, and returns how much; 0 is the end.
  using Decoder = std::function<std::size_t(std::span<char>)>;
  static constexpr std::size_t kBlock = std::size_t{2} << 20;

  /// `decoder` must outlive this.
  explicit ReadAhead(const Decoder& decoder) : decoder_(decoder) { start(); }
  ReadAhead(const ReadAhead&) = delete;

  /// Returns `unread` with the next block after it. Both that and `unread` lie in `buffer`.
  /// It adds nothing at the end of the input, or once the decoder has thrown.
  std::string_view extend(std::string_view unread, std::vector<char>& buffer);

 private:
  void start();
  std::size_t fill();

  const Decoder& decoder_;
  std::vector<char> block_;
  /// Last, since destroying it waits for the thread.
  std::future<std::size_t> filled_;
};

}  // namespace tidemark
