#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/agent/channel.h"
#include "core/model/types.h"

namespace tidemark::live {

/// A .tidemark file that keeps to a size by dropping its oldest checkpoints, with their events.
/// It throws std::system_error, and then ends with a whole chunk.
class ChunkFile {
 public:
  /// "-" is standard output, which has no limit. The file appears with its first chunk, replacing any other.
  ChunkFile(std::filesystem::path path, Bytes maxSize) : path_(std::move(path)), maxSize_(maxSize) {}

  void append(std::string_view chunk, bool isCheckpoint);

 private:
  /// Puts a file in its place that has the header, its bytes from `from` on, and `chunk`.
  void replace(Bytes from, std::string_view chunk);

  std::filesystem::path path_;
  Bytes maxSize_;
  Descriptor file_;
  Bytes size_ = 0;
  std::vector<Bytes> checkpoints_;  // their offsets
};

/// kDefaultMaxSize, or a small share of what is free in that folder.
Bytes safeMaxSize(const std::filesystem::path& output);

}  // namespace tidemark::live
