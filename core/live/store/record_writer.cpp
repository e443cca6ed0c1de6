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

std::string RecordWriter::pack(std::uint32_t flags) {
  std::string chunk =
      packChunk({.records = std::exchange(records_, 0), .sequence = sequence_, .flags = flags}, pending_);
  pending_.clear();
  encoder_.restart();
  return chunk;
}

void RecordWriter::flush(bool last) {
  if (pending_.empty() && !last) return;
  sinceCheckpoint_ += std::ssize(pending_);
  then([chunk = pack(last ? ChunkHeader::Last : 0)](ChunkFile& file) { file.append(chunk); });
  ++sequence_;
}

bool RecordWriter::needsCheckpoint(bool betweenSteps) const {
  return sinceCheckpoint_ + std::ssize(pending_) >=
         (betweenSteps ? 1 : 2) * std::max(sectionBytes_, 2 * checkpointBytes_);
}

void RecordWriter::checkpoint(Ledger& ledger, bool betweenSteps) {
  flush();
  const Sink sink = [&](const Record& record) { add(record); };
  const std::vector<Highlight> highlights = ledger.takeHighlights();
  for (const Highlight& highlight : highlights) add(Record(highlight));
  ledger.restateState(sink);
  checkpointBytes_ = std::ssize(pending_);
  std::string state =
      pack(ChunkHeader::Checkpoint | ChunkHeader::OnlyState | (betweenSteps ? ChunkHeader::BetweenSteps : 0));
  ledger.restateDefinitions(sink);
  checkpointBytes_ += std::ssize(pending_);
  sinceCheckpoint_ = 0;
  then([highlights, state = std::move(state),
        definitions = pack(ChunkHeader::Checkpoint | ChunkHeader::OnlyDefinitions)](ChunkFile& file) {
    file.appendCheckpoint(state, definitions, highlights);
  });
}

}  // namespace tidemark::live
