#include "core/live/chunk_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>

#include "core/formats/recorded/chunks.h"
#include "core/live/options.h"

namespace tidemark::live {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void writeAll(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(checked(write(file.number(), bytes.data(), bytes.size())));
}

}  // namespace

void ChunkFile::append(std::string_view chunk, bool isCheckpoint) {
  const Bytes header = std::ssize(fileHeader());
  if (!file_) {
    size_ = header;
    // A pipe or a device is written as it is.
    if (path_ == "-" || std::filesystem::is_other(path_)) {
      file_ =
          Descriptor(checked(path_ == "-" ? dup(STDOUT_FILENO) : open(path_.c_str(), O_WRONLY | O_CLOEXEC)));
      maxSize_ = std::numeric_limits<Bytes>::max();
      writeAll(file_, fileHeader());
    }
  }
  if (isCheckpoint) checkpoints_.push_back(size_);
  // It keeps about half, so that each byte is copied once.
  const auto kept =
      std::ranges::lower_bound(checkpoints_.begin(), checkpoints_.end() - 1, size_ - (maxSize_ / 2));
  if (!file_ || (size_ + std::ssize(chunk) > maxSize_ && *kept > header)) {
    const Bytes dropped = *kept - header;
    replace(*kept, chunk);
    checkpoints_.erase(checkpoints_.begin(), kept);
    for (Bytes& offset : checkpoints_) offset -= dropped;
    size_ -= dropped;
  } else {
    try {
      writeAll(file_, chunk);
    } catch (const std::system_error&) {
      std::ignore = ftruncate(file_.number(), size_);
      throw;
    }
  }
  size_ += std::ssize(chunk);
}

void ChunkFile::replace(Bytes from, std::string_view chunk) {
  std::string scratch = (path_.parent_path() / ".tidemark-XXXXXX").string();
  Descriptor next(checked(mkostemp(scratch.data(), O_CLOEXEC)));  // mode 0600
  try {
    flock(next.number(), LOCK_EX | LOCK_NB);  // tells readers that more will come
    writeAll(next, fileHeader());
    for (off_t offset = from; offset < size_;) {
      if (checked(sendfile(next.number(), file_.number(), &offset, size_ - offset)) == 0)
        throw std::system_error(EIO, std::generic_category());
    }
    writeAll(next, chunk);
    checked(rename(scratch.c_str(), path_.c_str()));
  } catch (const std::system_error&) {
    unlink(scratch.c_str());
    throw;
  }
  file_ = std::move(next);
}

Bytes safeMaxSize(const std::filesystem::path& output) {
  constexpr std::uintmax_t kShareOfFreeSpace = 50;
  std::error_code ignored;
  const std::uintmax_t available =
      std::filesystem::space(std::filesystem::absolute(output).parent_path(), ignored).available;
  return std::clamp(static_cast<Bytes>(available / kShareOfFreeSpace), kLeastMaxSize, kDefaultMaxSize);
}

}  // namespace tidemark::live
