#pragma once

#include "core/live/store/chunk_file.h"
#include "core/live/store/ledger.h"
#include "core/live/store/work_queue.h"
#include "core/wire/record_codec.h"

namespace tidemark::live {

/// Packs records into chunks and writes them on another thread, so that a slow disk holds nothing up.
class RecordWriter {
 public:
  RecordWriter(const std::filesystem::path& path, Bytes maxSize);

  void add(const Record& record) {
    pending_ += encoder_.encode(record);
    ++records_;
  }
  bool chunkIsFull() const { return std::ssize(pending_) >= chunkBytes_; }
  void flush(bool last = false);
  /// Checkpoints come often enough to drop or skip history in small parts, and yet stay a small share.
  /// One waits a while for the end of a step.
  bool needsCheckpoint(bool betweenSteps) const;
  void checkpoint(Ledger& ledger, bool betweenSteps);

  /// Runs `job` on the writing thread, once all that was flushed is written. It may throw InputError.
  void then(std::function<void(ChunkFile&)> job);
  void drain() { queue_.drain(); }
  bool failed() const { return failed_; }
  /// Why nothing more can be written. Ask once it has failed.
  const std::string& failure() const { return failure_; }

 private:
  /// Makes a chunk of the pending records.
  std::string pack(std::uint32_t flags);

  ChunkFile file_;
  Bytes chunkBytes_;
  Bytes sectionBytes_;
  Encoder encoder_;
  std::string pending_;
  std::uint32_t records_ = 0;
  std::uint32_t sequence_ = 0;
  Bytes sinceCheckpoint_ = 0;
  Bytes checkpointBytes_ = 0;
  std::string failure_;
  std::atomic<bool> failed_ = false;
  WorkQueue queue_;
};

}  // namespace tidemark::live
