#pragma once

#include <zlib.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/errors.h"
#include "core/base/progress.h"
#include "core/base/provenance.h"
#include "core/formats/io/read_ahead.h"

namespace tidemark {

/// A sliding window over a file, which is unpacked on the way if it is gzipped.
class Input {
 public:
  /// "-" is standard input.
  Input(const std::filesystem::path& path, Progress& progress);
  /// Reads `bytes`, gzipped or not.
  Input(std::string_view bytes, Progress& progress);
  using Decoder = ReadAhead::Decoder;
  /// Reads what `decoder` makes of `packed`, which must outlive this.
  Input(Input& packed, Decoder decoder);
  /// Reads what `decoder` gives, as it stands. `size` is how much that is, or 0 if unknown.
  Input(Decoder decoder, std::uint64_t size, Progress& progress);
  Input(const Input&) = delete;

  /// The unread bytes that are in memory: at least `count`, unless the input ends sooner.
  /// Earlier results become invalid.
  std::string_view peek(std::size_t count) {
    if (unread_.size() < count) refill(count);
    return unread_;
  }
  void skip(std::size_t count) { unread_.remove_prefix(count); }
  /// Reads to the end of the next `marker`, or else to the end of the input.
  bool skipPast(std::string_view marker);
  /// In the unpacked bytes.
  std::uint64_t position() const { return unpacked_ - unread_.size(); }
  /// A generous guess at the unpacked size, from the size on disk; 0 if that is unknown.
  std::uint64_t likelySize() const;
  /// Empty unless this reads a named file.
  const std::filesystem::path& path() const { return path_; }
  const Provenance& provenance() const { return provenance_; }

  /// Reads on to the checksum of a gzipped file, and throws if that is wrong.
  void verifyChecksum();

 private:
  void open(int descriptor);
  void refill(std::size_t count);
  std::string_view extendByWindow();
  std::size_t readFile(std::span<char> room);

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  Input* packed_ = nullptr;
  bool gzipped_ = false;
  Decoder decoder_;
  /// Not for a pipe, whose size is unknown: a thread that waits on one could not be stopped.
  bool mayReadAhead_ = false;
  std::filesystem::path path_;
  Provenance provenance_;
  Progress& progress_;
  std::vector<char> buffer_;
  /// Within `buffer_`.
  std::string_view unread_;
  std::uint64_t unpacked_ = 0;
  std::uint64_t storedSize_ = 0;
  bool ended_ = false;
  /// Once the input has proved long. Its thread runs the decoder, so it comes after all that the decoder
  /// uses.
  std::optional<ReadAhead> ahead_;
};

/// For a file that ends too soon, once it has been read.
std::string cutShortNote(Input& input);

}  // namespace tidemark
