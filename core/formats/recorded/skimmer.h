#pragma once

#include <memory>

#include "core/formats/recorded/sections.h"

namespace tidemark::live {

/// Takes the chunks of a file, and if that is long, keeps what the recorder would have kept in a smaller one.
/// It never drops a peak or an OOM by itself. Copies share their chunks, and may go to other threads.
class Skimmer {
 public:
  struct Chunk {
    ChunkSplitter::Role role{};
    ChunkHeader header;
    std::shared_ptr<const std::string> bytes;
  };

  static constexpr Bytes kNoLimit = Bytes{1} << 60;

  /// Each time that it has grown by `slack`, it cuts the newest steps down to `newest` bytes.
  Skimmer(Bytes slack, Bytes newest) : slack_(slack), newest_(newest) {}

  /// Throws InputError.
  void add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk);
  /// See Sections::thin().
  void thin(Bytes budget, Bytes newest);

  const std::vector<Chunk>& chunks() const { return chunks_; }
  Bytes size() const { return sections_.size(); }
  bool hasDropped() const { return hasDropped_; }

 private:
  Bytes slack_;
  Bytes newest_;
  Sections sections_;
  std::vector<Chunk> chunks_;
  Bytes sizeWhenThinned_ = 0;
  bool hasDropped_ = false;
};

}  // namespace tidemark::live
