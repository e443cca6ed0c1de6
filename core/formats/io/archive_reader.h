#pragma once

#include <optional>
#include <string>

#include "core/formats/io/input.h"

struct archive;

namespace tidemark {

/// Whether a file that starts so is compressed with gzip, xz, bzip2 or zstd.
bool isCompressed(std::string_view start);
/// The same for zip and tar.
bool isArchive(std::string_view start);

/// The files in an archive, in order; a compressed file is an archive of one. One that is cut short ends
/// early.
class ArchiveReader {
 public:
  /// `packed` must outlive this. It throws InputError, as do the rest.
  explicit ArchiveReader(Input& packed);
  ArchiveReader(const ArchiveReader&) = delete;

  /// Goes to the next regular file, and returns its name.
  std::optional<std::string> next();
  /// Of that file; 0 at its end.
  std::size_t read(std::span<char> out);
  bool isCutShort() const { return cutShort_; }

 private:
  /// Returns false if the input has ended.
  bool check(std::int64_t status);

  Input& packed_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::size_t lent_ = 0;
  /// It must not pass through libarchive.
  std::exception_ptr failure_;
  std::uint64_t unpacked_ = 0;
  bool cutShort_ = false;
};

}  // namespace tidemark
