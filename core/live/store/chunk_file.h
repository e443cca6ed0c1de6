#pragma once

#include <memory>
#include <vector>

#include "core/files/output_file.h"
#include "core/model/types.h"

namespace tidemark::live {

/// A .tidemark file that keeps to a size by dropping its oldest checkpoints, with their events.
/// It throws InputError, and then ends with a whole chunk.
class ChunkFile {
 public:
  /// "-" is standard output, which has no limit. The file appears with its first chunk.
  ChunkFile(std::filesystem::path path, Bytes maxSize) : path_(std::move(path)), maxSize_(maxSize) {}

  const std::filesystem::path& path() const { return path_; }
  void append(std::string_view chunk, bool isCheckpoint);
  /// If the file has been deleted, writes it again under its name. Returns whether it had to.
  bool restore();
  void moveTo(const std::filesystem::path& path);
  void remove();

 private:
  /// Puts a file in its place that has the header, its bytes from `from` on, and `chunk`.
  void replace(Bytes from, std::string_view chunk);

  std::filesystem::path path_;
  Bytes maxSize_;
  std::unique_ptr<OutputFile> file_;
  Bytes size_ = 0;
  std::vector<Bytes> checkpoints_;  // their offsets
};

/// kDefaultMaxSize, or a small share of what is free in that folder.
Bytes safeMaxSize(const std::filesystem::path& output);

}  // namespace tidemark::live
