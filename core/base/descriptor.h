#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

namespace tidemark {

/// Tells one file from another, whatever their names. It is empty for a file that does not exist.
struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;

  static FileIdentity of(int descriptor) {
    struct stat status{};
    return fstat(descriptor, &status) == 0 ? FileIdentity{status.st_dev, status.st_ino} : FileIdentity();
  }
  static FileIdentity at(const std::filesystem::path& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? FileIdentity{status.st_dev, status.st_ino} : FileIdentity();
  }
  bool operator==(const FileIdentity&) const = default;
};

/// Owns a file descriptor. A trainer may close descriptors that are not its own and reuse their numbers, so
/// it is closed only if it still is the same file.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {
    // If a standard stream is closed, its number is free, and what is printed would land in this file.
    if (number >= 0 && number <= STDERR_FILENO) {
      number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
      close(number);
    }
    if (number_ >= 0) identity_ = FileIdentity::of(number_);
  }
  Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    std::swap(identity_, other.identity_);
    return *this;
  }
  ~Descriptor() {
    if (intact()) close(number_);
  }

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  bool intact() const { return number_ >= 0 && FileIdentity::of(number_) == identity_; }
  /// Whether `path` names this very file.
  bool isAt(const std::filesystem::path& path) const {
    return number_ >= 0 && FileIdentity::at(path) == identity_;
  }

 private:
  int number_ = -1;
  FileIdentity identity_;
};

}  // namespace tidemark
