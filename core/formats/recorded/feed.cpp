#include "core/formats/recorded/feed.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/base/output_file.h"
#include "core/formats/recorded/assembler.h"
#include "core/model/builder.h"

namespace tidemark::live {

void Backlog::add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
  if (role == ChunkSplitter::Role::Start) {
    sections_.clear();
    records_ = 0;
    dropped_ = header.sequence > 0;
  }
  if (role != ChunkSplitter::Role::Events) sections_.emplace_back();
  sections_.back().chunks.push_back(std::make_shared<std::string>(chunk));
  if (role != ChunkSplitter::Role::Events) return;
  sections_.back().records += header.records;
  records_ += header.records;
  for (; sections_.size() > 1 && records_ - sections_.front().records >= wanted_; sections_.pop_front()) {
    records_ -= sections_.front().records;
    dropped_ = true;
  }
}

std::shared_ptr<const Recording> Backlog::build(Progress& progress, std::size_t records) const {
  if (empty()) throw InputError("The recording ended before its first chunk.");
  std::size_t first = sections_.size() - 1;
  for (std::size_t taken = sections_[first].records; first > 0 && taken < records;)
    taken += sections_[--first].records;
  Assembler assembler;
  for (std::size_t i = first; i < sections_.size(); ++i) {
    for (const auto& chunk : std::span(sections_[i].chunks).subspan(i != first)) assembler.addChunk(*chunk);
    progress.report(static_cast<double>(i - first) / static_cast<double>(sections_.size() - first));
  }
  Trace trace = assembler.finish();
  if (dropped_ || first > 0)
    trace.notes.emplace_back(
        "Only the newest events are shown, and peaks cover only those. Pause the window, or open the file, "
        "for more.");
  return std::make_shared<Recording>(buildRecording(std::move(trace), progress));
}

void Backlog::save(const std::filesystem::path& path) const {
  OutputFile file(path);
  file.write(fileHeader());
  for (const Section& section : sections_) {
    for (const auto& chunk : section.chunks) file.write(*chunk);
  }
  file.commit();
  std::filesystem::permissions(path,
                               std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
}

Feed::Feed(std::filesystem::path path, std::size_t records) : path_(std::move(path)), backlog_(records) {
  open();
}

Feed::~Feed() {
  close(descriptor_);
}

void Feed::open() {
  const int opened = path_ == "-" ? dup(STDIN_FILENO) : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0)
    throw InputError(
        fmt::format("Cannot open {}: {}.", path_.string(), std::generic_category().message(errno)));
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = opened;
}

bool Feed::wasReplaced() const {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor_, &held) == 0 && stat(path_.c_str(), &named) == 0 && held.st_ino != named.st_ino;
}

bool Feed::advance() {
  constexpr std::size_t kBatch = 256 * kKiB;
  const bool piped = path_ == "-";
  const bool abandoned = !piped && !isBeingRecorded(path_);  // asked first, so that its last chunk is read
  bool arrived = false;
  const auto visit = [&](ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
    backlog_.add(role, header, chunk);
    arrived = true;
  };
  for (pollfd input{descriptor_, POLLIN, 0}; !ended_ && poll(&input, 1, 0) > 0; input.fd = descriptor_) {
    const std::size_t had = pending_.size();
    pending_.resize(had + kBatch);
    const ssize_t got = read(descriptor_, pending_.data() + had, kBatch);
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
  }
  return arrived;
}

bool isBeingRecorded(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  std::string start(fileHeader().size(), '\0');
  const bool locked = pread(descriptor, start.data(), start.size(), 0) > 0 && isTidemarkFile(start) &&
                      flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

}  // namespace tidemark::live
