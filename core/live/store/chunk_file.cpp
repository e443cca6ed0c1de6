#include "core/live/store/chunk_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/live/store/options.h"
#include "core/wire/chunks.h"

namespace tidemark::live {

void ChunkFile::append(std::string_view chunk, bool isCheckpoint) {
  const Bytes header = std::ssize(fileHeader());
  if (!file_) size_ = header;
  if (isCheckpoint) checkpoints_.push_back(size_);
  // It keeps about half, so that each byte is copied once.
  const auto kept =
      std::ranges::lower_bound(checkpoints_.begin(), checkpoints_.end() - 1, size_ - (maxSize_ / 2));
  if (!file_ || (!file_->isStream() && size_ + std::ssize(chunk) > maxSize_ && *kept > header)) {
    const Bytes dropped = *kept - header;
    replace(*kept, chunk);
    checkpoints_.erase(checkpoints_.begin(), kept);
    for (Bytes& offset : checkpoints_) offset -= dropped;
    size_ -= dropped;
  } else {
    try {
      file_->write(chunk);
      file_->flush();
    } catch (const InputError&) {
      if (!file_->isStream()) std::ignore = ftruncate(file_->descriptor().number(), size_);
      throw;
    }
  }
  size_ += std::ssize(chunk);
}

void ChunkFile::replace(Bytes from, std::string_view chunk) {
  auto next = std::make_unique<OutputFile>(Output{path_, Output::Kind::Recording});
  next->write(fileHeader());
  std::string buffer(std::min(kMiB, size_ - from), '\0');
  for (Bytes offset = from; offset < size_;) {
    const ssize_t got = pread(file_->descriptor().number(), buffer.data(),
                              std::min(std::ssize(buffer), size_ - offset), offset);
    if (got <= 0) throw InputError(fmt::format("Cannot write {}: something cut it short.", path_.string()));
    next->write(std::string_view(buffer).substr(0, got));
    offset += got;
  }
  next->write(chunk);
  next->commit(file_.get());
  file_ = std::move(next);
}

bool ChunkFile::restore() {
  if (!file_ || file_->isInPlace()) return false;
  replace(std::ssize(fileHeader()), {});
  return true;
}

void ChunkFile::moveTo(const std::filesystem::path& path) {
  if (path == path_ || (file_ && file_->isStream())) return;
  restore();
  if (file_) file_->moveTo(path);
  path_ = path;
}

void ChunkFile::remove() {
  std::error_code ignored;
  if (file_ && !file_->isStream() && file_->isInPlace()) std::filesystem::remove(behindLinks(path_), ignored);
  file_.reset();
}

Bytes safeMaxSize(const std::filesystem::path& output) {
  constexpr std::uintmax_t kShareOfFreeSpace = 50;
  std::error_code ignored;
  const std::uintmax_t available =
      std::filesystem::space(std::filesystem::absolute(output).parent_path(), ignored).available;
  return std::clamp(static_cast<Bytes>(available / kShareOfFreeSpace), kLeastMaxSize, kDefaultMaxSize);
}

}  // namespace tidemark::live
