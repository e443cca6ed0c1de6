#include "core/formats/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <system_error>

#include "core/base/errors.h"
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
  const std::size_t wanted = buffer_.size() - end_;
  const int got = gzread(file_.get(), buffer_.data() + end_, static_cast<unsigned>(wanted));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throwSystemError();
  // Z_BUF_ERROR is a gzip stream cut short, which reads like any other file that is.
  if (got < 0 && status != Z_BUF_ERROR) throw InputError("its gzip compression is damaged");
  const std::size_t added = std::max(got, 0);
  ended_ = added < wanted;
  end_ += added;
  unpacked_ += added;
  limits::check(unpacked_, limits::kUnpackedBytes, "bytes unpacked");
  const auto offset = static_cast<double>(gzoffset(file_.get()));
  progress_.report(storedSize_ > 0 ? offset / static_cast<double>(storedSize_) : 0);
}

void Input::verifyChecksum() {
  if (gzdirect(file_.get())) return;
  while (!peek(1).empty()) begin_ = end_;
}

}  // namespace tidemark
