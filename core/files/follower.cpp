#include "core/files/follower.h"

#include "core/base/errors.h"
#include "core/model/builder/builder.h"

namespace tidemark::live {
namespace {

std::shared_ptr<const Recording> recordingOf(ChunkJoiner joiner, Progress& progress) {
  Trace trace = joiner.finish();
  if (joiner.startsLate())
    trace.notes.add(
        Loss::Start,
        "Only the newest events are shown, and peaks cover only those. Pause the window, or open the file, "
        "for more.");
  return std::make_shared<Recording>(buildRecording(std::move(trace), progress));
}

}  // namespace

std::shared_ptr<const Recording> Follower::build(const Backlog& backlog, Progress& progress) & {
  const std::scoped_lock lock(mutex_);
  catchUp(backlog, progress);
  return recordingOf(joiner_, progress);
}

std::shared_ptr<const Recording> Follower::build(const Backlog& backlog, Progress& progress) && {
  catchUp(backlog, progress);
  return recordingOf(std::move(joiner_), progress);
}

void Follower::catchUp(const Backlog& backlog, Progress& progress) {
  if (backlog.empty()) throw InputError("The recording ended before its first chunk.");
  // Taken, so that a call which is cancelled or fails leaves nothing half done to append to.
  const auto known =
      std::ranges::find(backlog.chunks(), std::exchange(newest_, nullptr), &Skimmer::Chunk::bytes);
  const std::span sinceKnown(known, backlog.chunks().end());
  for (const Skimmer::Chunk& chunk : sinceKnown | std::views::drop(1)) room_ -= std::ssize(*chunk.bytes);
  if (!sinceKnown.empty() && room_ >= 0) {
    append(sinceKnown.subspan(1), progress);
  } else {
    Skimmer shown = backlog;
    if (shown.size() > budget_) shown.thin(budget_, budget_ / 2);
    joiner_ = {};
    append(shown.chunks(), progress);
    room_ = std::max(budget_ - shown.size(), budget_ / 4);
  }
  newest_ = backlog.chunks().back().bytes;
}

void Follower::append(std::span<const Skimmer::Chunk> chunks, Progress& progress) {
  for (std::size_t done = 0; const auto& [role, header, bytes] : chunks) {
    joiner_.add(role, header, *bytes);
    decodedBytes_ += std::ssize(*bytes);
    progress.report(static_cast<double>(done++) / static_cast<double>(chunks.size()));
  }
}

}  // namespace tidemark::live
