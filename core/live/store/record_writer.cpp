#include "core/live/store/record_writer.h"

#include "core/wire/chunks.h"

namespace tidemark::live {
namespace {

/// With full chunks, some 100 MB; when the trainer is slow, over a minute.
constexpr std::size_t kQueuedChunks = 2048;

}  // namespace

RecordWriter::RecordWriter(const std::filesystem::path& path, Bytes maxSize)
    : file_(path, maxSize),
      chunkBytes_(std::min(256 * kKiB, maxSize / 16)),
      sectionBytes_(std::min(kMiB, maxSize / 32)),
      queue_(kQueuedChunks) {}

void RecordWriter::then(std::function<void(ChunkFile&)> job) {
  queue_.post([this, job = std::move(job)] {
    try {
      if (!failed_) job(file_);
    } catch (const std::exception& error) {
      failure_ = error.what();
      failed_ = true;
    }
  });
}

void RecordWriter::send(std::uint32_t flags, ChunkFile::Holds holds) {
  then([holds, chunk = packChunk({.records = records_, .sequence = sequence_, .flags = flags}, pending_)](
           ChunkFile& file) { file.append(chunk, holds); });
  pending_.clear();
  records_ = 0;
  encoder_.restart();
}

void RecordWriter::flush(bool last) {
  if (pending_.empty() && !last) return;
  sinceCheckpoint_ += std::ssize(pending_);
  send(last ? ChunkHeader::Last : 0, ChunkFile::Holds::Events);
  ++sequence_;
}

bool RecordWriter::needsCheckpoint(bool betweenSteps) const {
  return sinceCheckpoint_ + std::ssize(pending_) >=
         (betweenSteps ? 1 : 2) * std::max(sectionBytes_, 2 * checkpointBytes_);
}

void RecordWriter::checkpoint(Ledger& ledger, bool betweenSteps) {
  flush();
  then([highlights = ledger.takeHighlights()](ChunkFile& file) { file.highlight(highlights); });
  ledger.restate([&](const Record& record) { add(record); });
  checkpointBytes_ = std::ssize(pending_);
  sinceCheckpoint_ = 0;
  send(ChunkHeader::Checkpoint,
       betweenSteps ? ChunkFile::Holds::CheckpointBetweenSteps : ChunkFile::Holds::Checkpoint);
}

}  // namespace tidemark::live
