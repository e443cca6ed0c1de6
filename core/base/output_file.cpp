#include "core/base/output_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "core/base/errors.h"

namespace tidemark {

namespace fs = std::filesystem;

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code missing;
  const fs::file_status old = fs::status(path_, missing);
  if (path_ == "-") {
    file_ = fdopen(dup(STDOUT_FILENO), "wb");
  } else if (fs::exists(old) && !fs::is_regular_file(old)) {
    file_ = std::fopen(path_.c_str(), "wb");
  } else {
    if (fs::exists(old)) path_ = fs::canonical(path_);  // a link stays a link
    temporary_ = path_.parent_path() / fmt::format(".tidemark-{:08x}.part", std::random_device()());
    file_ = std::fopen(temporary_.c_str(), "wbx");
    if (file_ && fs::exists(old)) fchmod(fileno(file_), static_cast<mode_t>(old.permissions()));
  }
  if (!file_) fail();
}

OutputFile::~OutputFile() {
  if (file_) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  const bool replaces = !temporary_.empty();
  if (std::fflush(file_) != 0 || (replaces && fsync(fileno(file_)) != 0)) fail();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (replaces && std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw InputError(fmt::format("Cannot write {}: {}.", path_.string(), reason));
}

void refuseToOverwrite(const fs::path& input, const fs::path& output) {
  if (std::error_code missing; fs::equivalent(input, output, missing))
    throw InputError(
        fmt::format("{} is a recording that is being read; name another file.", output.string()));
}

}  // namespace tidemark
