#include "core/files/feed.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/files/output_file.h"
#include "core/formats/recorded/chunk_joiner.h"
#include "core/model/builder/builder.h"

namespace tidemark::live {

void Backlog::add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
  using enum ChunkSplitter::Role;
  const bool followsState =
      !sections_.empty() && (sections_.back().chunks.back().header.flags & ChunkHeader::OnlyState);
  if (role == Start && !followsState) {
    sections_.clear();
    records_ = 0;
  }
  if (role == Start || role == Checkpoint) sections_.emplace_back();
  sections_.back().chunks.push_back({role, header, std::make_shared<std::string>(chunk)});
  if (role != Events) return;
  sections_.back().records += header.records;
  records_ += header.records;
  for (; sections_.size() > 1 && records_ - sections_.front().records >= wanted_; sections_.pop_front())
    records_ -= sections_.front().records;
}

bool Backlog::empty() const {
  return std::ranges::all_of(sections_, [](const Section& section) {
    return section.chunks.back().header.flags & ChunkHeader::OnlyState;
  });
}

std::shared_ptr<const Recording> Backlog::build(Progress& progress, std::size_t records) const {
  if (empty()) throw InputError("The recording ended before its first chunk.");
  std::size_t first = sections_.size() - 1;
  for (std::size_t taken = sections_[first].records; first > 0 && taken < records;)
    taken += sections_[--first].records;
  ChunkJoiner joiner;
  for (std::size_t i = first; i < sections_.size(); ++i) {
    for (const Chunk& chunk : sections_[i].chunks) joiner.add(chunk.role, chunk.header, *chunk.bytes);
    progress.report(static_cast<double>(i - first) / static_cast<double>(sections_.size() - first));
  }
  Trace trace = joiner.finish();
  if (joiner.startsLate())
    trace.notes.add(
        Loss::Start,
        "Only the newest events are shown, and peaks cover only those. Pause the window, or open the file, "
        "for more.");
  return std::make_shared<Recording>(buildRecording(std::move(trace), progress));
}

void Backlog::save(const std::filesystem::path& path) const {
  OutputFile file({path, Output::Kind::Recording});
  file.write(fileHeader());
  for (const Section& section : sections_) {
    for (const Chunk& chunk : section.chunks) file.write(*chunk.bytes);
  }
  file.commit();
}

Feed::Feed(std::filesystem::path path, std::size_t records) : path_(std::move(path)), backlog_(records) {
  open();
}

void Feed::open() {
  file_ = Descriptor(path_ == "-" ? dup(STDIN_FILENO) : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_)
    throw InputError(
        fmt::format("Cannot open {}: {}.", path_.string(), std::generic_category().message(errno)));
}

bool Feed::wasReplaced() const {
  std::error_code missing;
  return !file_.isAt(path_) && std::filesystem::exists(path_, missing);
}

bool Feed::advance() {
  constexpr std::size_t kBatch = 256 * kKiB;
  const bool piped = path_ == "-";
  bool abandoned = !piped && !isBeingRecorded(file_);  // asked first, so that its last chunk is read
  bool arrived = false;
  const auto visit = [&](ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
    backlog_.add(role, header, chunk);
    arrived = true;
  };
  for (pollfd input{file_.number(), POLLIN, 0}; !ended_ && poll(&input, 1, 0) > 0;
       input.fd = file_.number()) {
    const std::size_t had = pending_.size();
    pending_.resize(had + kBatch);
    const ssize_t got = read(file_.number(), pending_.data() + had, kBatch);
    pending_.resize(had + std::max<ssize_t>(got, 0));
    pending_.erase(0, splitter_.split(pending_, visit));
    ended_ = splitter_.ended() || splitter_.damaged();
    if (got > 0) continue;
    if (piped || !wasReplaced()) {
      ended_ |= piped || abandoned;
      break;
    }
    pending_.clear();
    open();
    abandoned = !isBeingRecorded(file_);
  }
  return arrived;
}

}  // namespace tidemark::live
