#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "core/base/progress.h"

namespace tidemark {

/// A sliding window over a file, which is unpacked on the way if it is gzipped.
class Input {
 public:
  /// "-" is standard input.
  Input(const std::filesystem::path& path, Progress& progress);
  /// Reads `bytes`, gzipped or not.
  Input(std::string_view bytes, Progress& progress);

  /// The unread bytes that are in memory: at least `count`, unless the input ends sooner.
  /// Earlier results become invalid.
  std::string_view peek(std::size_t count) {
    if (end_ - begin_ < count) refill(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  void skip(std::size_t count) { begin_ += count; }
  /// In the unpacked bytes.
  std::uint64_t position() const { return unpacked_ - (end_ - begin_); }
  /// On disk; 0 if that is unknown.
  std::uint64_t storedSize() const { return storedSize_; }

  /// Reads on to the checksum of a gzipped file, and throws if that is wrong.
  void verifyChecksum();

 private:
  void open(int descriptor);
  void refill(std::size_t count);

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  Progress& progress_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t unpacked_ = 0;
  std::uint64_t storedSize_ = 0;
  bool ended_ = false;
};

}  // namespace tidemark
