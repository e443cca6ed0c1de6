#pragma once

#include <memory>
#include <span>

#include "core/files/output_file.h"
#include "core/formats/recorded/sections.h"

namespace tidemark::live {

/// A .tidemark file that keeps to a size by dropping the events that matter least; see Sections.
/// It throws InputError, and then ends with a whole chunk.
class ChunkFile {
 public:
  /// "-" is standard output, which has no limit. The file appears with its first chunk.
  ChunkFile(std::filesystem::path path, Bytes maxSize) : path_(std::move(path)), maxSize_(maxSize) {}

  const std::filesystem::path& path() const { return path_; }
  void append(std::string_view events);
  void appendCheckpoint(std::string_view state, std::string_view definitions,
                        std::span<const Highlight> highlights);
  /// If the file has been deleted, writes it again under its name. Returns whether it had to.
  bool restore();
  void moveTo(const std::filesystem::path& path);
  void remove();

 private:
  void write(std::string_view chunk);
  /// Puts a file in its place that has the header, these parts of it, and `chunk`.
  void replace(std::span<const Sections::Part> parts, std::string_view chunk);

  std::filesystem::path path_;
  Bytes maxSize_;
  std::unique_ptr<OutputFile> file_;
  Sections sections_;
};

/// kDefaultMaxSize, or a small share of what is free in that folder.
Bytes safeMaxSize(const std::filesystem::path& output);

}  // namespace tidemark::live
