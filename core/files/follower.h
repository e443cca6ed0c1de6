#pragma once

#include <mutex>

#include "core/base/progress.h"
#include "core/files/feed.h"
#include "core/formats/recorded/chunk_joiner.h"

namespace tidemark::live {

/// Makes a recording of a backlog again and again as that grows. It appends the new chunks to what it has
/// decoded, and now and then starts over from a thinned backlog, so that the work stays bounded.
class Follower {
 public:
  /// It shows about this many bytes of the backlog.
  explicit Follower(Bytes budget) : budget_(budget) {}

  /// Any thread may call it. Throws InputError.
  std::shared_ptr<const Recording> build(const Backlog& backlog, Progress& progress) &;
  /// For a single use, which needs no copy of what was decoded.
  std::shared_ptr<const Recording> build(const Backlog& backlog, Progress& progress) &&;
  /// Of all the chunks that it has decoded, some of them more than once.
  Bytes decodedBytes() const { return decodedBytes_; }

 private:
  void catchUp(const Backlog& backlog, Progress& progress);
  void append(std::span<const Skimmer::Chunk> chunks, Progress& progress);

  const Bytes budget_;
  std::mutex mutex_;
  ChunkJoiner joiner_;
  /// The last chunk that the joiner took. Null if it has to start over.
  std::shared_ptr<const std::string> newest_;
  /// How much more it may append.
  Bytes room_ = 0;
  std::atomic<Bytes> decodedBytes_ = 0;
};

}  // namespace tidemark::live
