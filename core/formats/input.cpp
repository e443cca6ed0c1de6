#include "core/formats/input.h"

#include <fcntl.h>
#include <fmt/format.h>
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
}

Input::Input(Input& packed, Decoder decoder)
    : packed_(&packed),
      decoder_(std::move(decoder)),
      progress_(packed.progress_),
      storedSize_(packed.storedSize_) {}

void Input::open(int descriptor) {
  if (descriptor < 0) throwSystemError();
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) throw std::bad_alloc();
  gzbuffer(file_.get(), kWindow / 8);
}

void Input::refill(std::size_t count) {
  if (ended_) return;
  buffer_.resize(std::max(buffer_.size(), count + kWindow));
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  const std::span<char> room = std::span(buffer_).subspan(end_);
  const std::size_t added = packed_ ? decode(room) : readFile(room);
  end_ += added;
  unpacked_ += added;
  limits::check(unpacked_, limits::kUnpackedBytes, "bytes unpacked");
}

std::size_t Input::readFile(std::span<char> room) {
  const int got = gzread(file_.get(), room.data(), static_cast<unsigned>(room.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throwSystemError();
  // Z_BUF_ERROR is a gzip stream cut short, which reads like any other file that is.
  if (status != Z_OK && status != Z_BUF_ERROR) throw InputError("its gzip compression is damaged");
  const std::size_t added = std::max(got, 0);
  ended_ = added < room.size();
  const auto offset = static_cast<double>(gzoffset(file_.get()));
  progress_.report(storedSize_ > 0 ? offset / static_cast<double>(storedSize_) : 0);
  return added;
}

std::size_t Input::decode(std::span<char> room) {
  std::size_t added = 0;
  // A decoder may need room for several bytes to make any.
  while (!ended_ && room.size() - added > kWindow / 2) {
    const std::size_t made = decoder_(room.subspan(added));
    ended_ = made == 0;
    added += made;
  }
  return added;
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
  if (packed_) return packed_->verifyChecksum();
  if (gzdirect(file_.get())) return;
  while (!peek(1).empty()) begin_ = end_;
}

std::string cutShortNote(Input& input) {
  return fmt::format(
      "The file is cut short after {}: it is still being written, or its writer or a copy was stopped. "
      "This shows it as far as it goes.",
      formatBytes(static_cast<Bytes>(input.position() + input.peek(0).size())));
}

}  // namespace tidemark
