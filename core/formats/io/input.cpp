#include "core/formats/io/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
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
      decoder_(std::move(decoder)),
      mayReadAhead_(packed.storedSize_ > 0),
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
  mayReadAhead_ = storedSize_ > 0;
}

std::uint64_t Input::likelySize() const {
  constexpr std::uint64_t kUsualRatio = 32;
  return storedSize_ * (gzipped_ || packed_ ? kUsualRatio : 1);
}

void Input::refill(std::size_t count) {
  // A little at a time, since `count` may be a length that the file only claims to have.
  while (unread_.size() < count && !ended_) {
    if (mayReadAhead_ && !ahead_ && unpacked_ >= ReadAhead::kBlock) ahead_.emplace(decoder_);
    const std::size_t had = unread_.size();
    unread_ = ahead_ ? ahead_->extend(unread_, buffer_) : extendByWindow();
    ended_ = unread_.size() == had;
    limits::check(unpacked_ += unread_.size() - had, limits::kUnpackedBytes, "bytes unpacked");
  }
}

std::string_view Input::extendByWindow() {
  const std::size_t had = unread_.size();
  if (had > 0) std::memmove(buffer_.data(), unread_.data(), had);
  buffer_.resize(std::max(buffer_.size(), had + kWindow));
  unread_ = {buffer_.data(), had};  // in case the decoder throws
  return {buffer_.data(), had + decoder_(std::span(buffer_).subspan(had, kWindow))};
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
  skip(unread_.size());
  return false;
}

void Input::verifyChecksum() {
  if (!packed_ && !gzipped_) return;
  while (!peek(1).empty()) skip(unread_.size());
  if (packed_) packed_->verifyChecksum();
}

std::string cutShortNote(Input& input) {
  return fmt::format(
      "The file is cut short after {}: it is still being written, or its writer or a copy was stopped. "
      "This shows it as far as it goes.",
      formatBytes(static_cast<Bytes>(input.position() + input.peek(0).size())));
}

}  // namespace tidemark
