#include "core/files/feed.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/files/output_file.h"

namespace tidemark::live {

bool Backlog::empty() const {
  return std::ranges::all_of(chunks(),
                             [](const Chunk& chunk) { return chunk.header.flags & ChunkHeader::OnlyState; });
}

void Backlog::save(const std::filesystem::path& path) const {
  OutputFile file({path, Output::Kind::Recording});
  file.write(fileHeader());
  for (const Chunk& chunk : chunks()) file.write(*chunk.bytes);
  file.commit();
}

Feed::Feed(std::filesystem::path path, Bytes newest) : path_(std::move(path)), backlog_(newest) {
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
