#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/base/descriptor.h"
#include "core/formats/recorded/skimmer.h"
#include "core/wire/chunks.h"

namespace tidemark::live {

/// What matters of a recording, still packed. Copies share their chunks, and may go to other threads.
class Backlog : public Skimmer {
 public:
  /// It keeps about this many bytes of the newest steps.
  explicit Backlog(Bytes newest) : Skimmer(newest, newest) {}

  /// Until it has a whole checkpoint.
  bool empty() const;
  /// As a .tidemark file. Throws InputError.
  void save(const std::filesystem::path& path) const;
};

/// Follows a .tidemark file or pipe while it grows, in bounded memory.
class Feed {
 public:
  /// "-" is standard input. Throws InputError.
  Feed(std::filesystem::path path, Bytes newest);

  /// Takes in what has arrived, without waiting. Returns whether anything had.
  bool advance();
  /// Nothing more will come.
  bool ended() const { return ended_; }
  const Backlog& backlog() const { return backlog_; }

 private:
  void open();
  bool wasReplaced() const;

  std::filesystem::path path_;
  Descriptor file_;
  std::string pending_;
  ChunkSplitter splitter_;
  Backlog backlog_;
  bool ended_ = false;
};

}  // namespace tidemark::live
