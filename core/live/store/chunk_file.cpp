#include "core/live/store/chunk_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/live/store/options.h"
#include "core/wire/chunks.h"

namespace tidemark::live {

void ChunkFile::append(std::string_view events) {
  write(events);
  sections_.extend(std::ssize(events));
}

void ChunkFile::appendCheckpoint(std::string_view state, std::string_view definitions,
                                 std::span<const Highlight> highlights) {
  write(std::string(state).append(definitions));
  sections_.addState(headerOf(state), highlights, maxSize_ / 16);
  sections_.extend(std::ssize(definitions));
}

void ChunkFile::write(std::string_view chunk) {
  const Bytes header = std::ssize(fileHeader());
  const Bytes before = sections_.size();
  const bool isFull = file_ && !file_->isStream() && header + before + std::ssize(chunk) > maxSize_;
  // It keeps about half, so that each byte is copied once.
  const std::vector<Sections::Part> kept =
      isFull ? sections_.thin(maxSize_ / 2, maxSize_) : std::vector<Sections::Part>();
  if (!file_ || sections_.size() < before) {
    replace(kept, chunk);
  } else {
    try {
      file_->write(chunk);
      file_->flush();
    } catch (const InputError&) {
      if (!file_->isStream()) std::ignore = ftruncate(file_->descriptor().number(), header + before);
      throw;
    }
  }
}

void ChunkFile::replace(std::span<const Sections::Part> parts, std::string_view chunk) {
  auto next = std::make_unique<OutputFile>(Output{path_, Output::Kind::Recording});
  next->write(fileHeader());
  std::string buffer(parts.empty() ? 0 : kMiB, '\0');
  for (const auto [from, size] : parts) {
    for (Bytes done = 0; done < size;) {
      const ssize_t got =
          pread(file_->descriptor().number(), buffer.data(), std::min(std::ssize(buffer), size - done),
                std::ssize(fileHeader()) + from + done);
      if (got <= 0) throw InputError(fmt::format("Cannot write {}: something cut it short.", path_.string()));
      next->write(std::string_view(buffer).substr(0, got));
      done += got;
    }
  }
  next->write(chunk);
  next->commit(file_.get());
  file_ = std::move(next);
}

bool ChunkFile::restore() {
  if (!file_ || file_->isInPlace()) return false;
  replace(std::array{Sections::Part{0, sections_.size()}}, {});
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
