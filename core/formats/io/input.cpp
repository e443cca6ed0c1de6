#include "core/formats/io/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <future>
#include <system_error>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

constexpr std::size_t kWindow = 256 * kKiB;  // small enough to stay in the processor's cache

[[noreturn]] void throwSystemError() {
  throw InputError(std::generic_category().message(errno));
}

/// Once a file has proved long, runs a decoder on another thread, one block ahead of its reader.
class DecodingAhead {
 public:
  explicit DecodingAhead(Input::Decoder decoder) : decoder_(std::move(decoder)) {}

  std::size_t read(std::span<char> out) {
    if (madeInTurn_ < kBlock) {
      const std::size_t made = decoder_(out);
      madeInTurn_ += made;
      return made;
    }
    if (unread_.empty()) {
      const std::size_t made = next_.valid() ? next_.get() : fillSpare();
      ready_.swap(spare_);
      unread_ = {ready_.data(), made};
      if (made > 0)
        next_ = std::async(std::launch::async | std::launch::deferred, [this] { return fillSpare(); });
    }
    const std::size_t copied = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(copied);
    return copied;
  }

 private:
  static constexpr std::size_t kBlock = 2 * kMiB;

  std::size_t fillSpare() {
    spare_.resize(kBlock);
    std::size_t filled = 0;
    for (std::size_t made = 1; made > 0 && filled + kWindow <= kBlock; filled += made)
      made = decoder_(std::span(spare_).subspan(filled, kWindow));
    return filled;
  }

  Input::Decoder decoder_;
  std::size_t madeInTurn_ = 0;
  std::vector<char> ready_;
  std::vector<char> spare_;
  std::string_view unread_;
  std::future<std::size_t> next_;
};

/// Not for a pipe, whose size is unknown: a thread that waits on one could not be stopped.
Input::Decoder aheadIfStored(Input::Decoder decoder, std::uint64_t storedSize) {
  if (storedSize == 0) return decoder;
  return std::bind_front(&DecodingAhead::read, std::make_shared<DecodingAhead>(std::move(decoder)));
}

}  // namespace

Input::Input(const std::filesystem::path& path, Progress& progress) : progress_(progress) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw InputError("it is a folder; name a snapshot in it");
  if (const auto size = std::filesystem::file_size(path, error); !error) storedSize_ = size;
  if (path != "-") path_ = path;
  open(path == "-" ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Input::Input(std::string_view bytes, Progress& progress) : progress_(progress), storedSize_(bytes.size()) {
  // zlib's gzip reader takes only descriptors.
  const std::unique_ptr<FILE, int (*)(FILE*)> scratch(std::tmpfile(), std::fclose);
  if (!scratch || pwrite(fileno(scratch.get()), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throwSystemError();
  }
  open(dup(fileno(scratch.get())));
  provenance_ = {.groupMayRead = true, .othersMayRead = true};
}

Input::Input(Input& packed, Decoder decoder)
    : packed_(&packed),
      decoder_(aheadIfStored(std::move(decoder), packed.storedSize_)),
      progress_(packed.progress_),
      storedSize_(packed.storedSize_) {}

Input::Input(Decoder decoder, std::uint64_t size, Progress& progress)
    : decoder_(std::move(decoder)), progress_(progress), storedSize_(size) {}

void Input::open(int descriptor) {
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) throwSystemError();
  provenance_ = {static_cast<std::uint64_t>(status.st_dev), status.st_ino, (status.st_mode & S_IRGRP) != 0,
                 (status.st_mode & S_IROTH) != 0};
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) throw std::bad_alloc();
  gzbuffer(file_.get(), kWindow / 8);
  gzipped_ = !gzdirect(file_.get());
  decoder_ = std::bind_front(&Input::readFile, this);
  if (gzipped_) decoder_ = aheadIfStored(decoder_, storedSize_);
}

std::uint64_t Input::likelySize() const {
  constexpr std::uint64_t kUsualRatio = 32;
  return storedSize_ * (gzipped_ || packed_ ? kUsualRatio : 1);
}

void Input::refill(std::size_t count) {
  if (ended_) return;
  buffer_.resize(std::max(buffer_.size(), kWindow));
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  // A window at a time, since `count` may be a length that the file only claims to have.
  while (end_ < count && !ended_) {
    buffer_.resize(std::max(buffer_.size(), end_ + kWindow));
    const std::size_t added = decoder_(std::span(buffer_).subspan(end_, kWindow));
    ended_ = added == 0;
    end_ += added;
    limits::check(unpacked_ += added, limits::kUnpackedBytes, "bytes unpacked");
  }
}

std::size_t Input::readFile(std::span<char> room) {
  const int got = gzread(file_.get(), room.data(), static_cast<unsigned>(room.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throwSystemError();
  // Z_BUF_ERROR is a gzip stream cut short, which reads like any other file that is.
  if (status != Z_OK && status != Z_BUF_ERROR) throw InputError("its gzip compression is damaged");
  const auto stored = gzoffset(file_.get());
  const auto unpacked = static_cast<std::size_t>(gztell(file_.get()));
  if (stored > 0 && unpacked > limits::kAnyRatioBytes)
    limits::check(unpacked / stored, limits::kPackingRatio, "bytes unpacked from each byte");
  progress_.report(storedSize_ > 0 ? static_cast<double>(stored) / static_cast<double>(storedSize_) : 0);
  return std::max(got, 0);
}

bool Input::skipPast(std::string_view marker) {
  for (std::string_view text; (text = peek(marker.size())).size() >= marker.size();) {
    const std::size_t at = text.find(marker);
    skip(at == std::string_view::npos ? text.size() - marker.size() + 1 : at + marker.size());
    if (at != std::string_view::npos) return true;
  }
  begin_ = end_;
  return false;
}

void Input::verifyChecksum() {
  if (!packed_ && !gzipped_) return;
  while (!peek(1).empty()) begin_ = end_;
  if (packed_) packed_->verifyChecksum();
}

std::string cutShortNote(Input& input) {
  return fmt::format(
      "The file is cut short after {}: it is still being written, or its writer or a copy was stopped. "
      "This shows it as far as it goes.",
      formatBytes(static_cast<Bytes>(input.position() + input.peek(0).size())));
}

}  // namespace tidemark
