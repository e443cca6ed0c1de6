#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/base/descriptor.h"
#include "core/base/progress.h"
#include "core/model/recording.h"
#include "core/wire/chunks.h"

namespace tidemark::live {

/// The newest part of a recording, still packed. Copies share their chunks, and may go to other threads.
class Backlog {
 public:
  /// It keeps at least this many records, back to a checkpoint.
  explicit Backlog(std::size_t records) : wanted_(records) {}

  void add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk);
  /// Until it has a whole checkpoint.
  bool empty() const;
  /// Of the newest `records` or more.
  std::shared_ptr<const Recording> build(Progress& progress, std::size_t records) const;
  /// As a .tidemark file. Throws InputError.
  void save(const std::filesystem::path& path) const;

 private:
  struct Chunk {
    ChunkSplitter::Role role{};
    ChunkHeader header;
    std::shared_ptr<const std::string> bytes;
  };
  /// A checkpoint and the events up to the next.
  struct Section {
    std::vector<Chunk> chunks;
    std::size_t records = 0;
  };

  std::size_t wanted_;
  std::deque<Section> sections_;
  std::size_t records_ = 0;
};

/// Follows a .tidemark file or pipe while it grows, in bounded memory.
class Feed {
 public:
  /// "-" is standard input. Throws InputError.
  Feed(std::filesystem::path path, std::size_t records);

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
