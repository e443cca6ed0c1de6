#include "core/files/output_file.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <random>
#include <thread>

#include "core/base/errors.h"
#include "core/files/readers.h"
#include "core/formats/pickle/snapshot_reader.h"
#include "core/wire/chunks.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;
using Kind = Output::Kind;
constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;

[[noreturn]] void refuse(const fs::path& path, std::string_view reason) {
  throw InputError(
      fmt::format("Cannot write {}: {}.", path == "-" ? "standard output" : path.string(), reason));
}

void require(bool succeeded, const fs::path& path) {
  if (!succeeded) refuse(path, std::generic_category().message(errno));
}

bool isStreamAt(const fs::path& path) {
  std::error_code missing;
  return path == "-" || fs::is_other(path, missing);
}

mode_t widestMode(const Output& output) {
  if (output.kind == Kind::Recording) return kOwnerOnly;
  return kOwnerOnly | (output.source.groupMayRead ? S_IRGRP | S_IWGRP : 0) |
         (output.source.othersMayRead ? S_IROTH | S_IWOTH : 0);
}

bool holdsOwnKind(Input& old, Kind kind) {
  const std::string_view start = old.peek(kPerfettoExportStart.size());
  switch (kind) {
    case Kind::Recording: return live::isTidemarkFile(start);
    case Kind::PerfettoExport: return start.starts_with(kPerfettoExportStart);
    case Kind::SnapshotExport: return start.starts_with('\x80') && old.skipPast(kSnapshotExportKey);
    default: return false;
  }
}

/// Empty if the file that has the output's name may be replaced.
std::string_view whyKept(const Output& output) try {
  if (std::error_code missing; fs::file_size(output.path, missing) == 0 || missing) return {};
  const FileIdentity identity = FileIdentity::at(output.path);
  if (static_cast<std::uint64_t>(identity.device) == output.source.device &&
      identity.inode == output.source.inode)
    return "it is the recording that is being read; name another file";
  Progress progress;
  if (Input old(output.path, progress); holdsOwnKind(old, output.kind)) return {};
  if (output.kind == Kind::Recording) return "it exists, and is not a recording that Tidemark made";
  Input old(output.path, progress);
  return mayBeRecording(old) ? "it is a recording or an archive; name another file, or delete it first" : "";
} catch (const InputError&) {
  return "it exists, and cannot be read";
}

constexpr std::string_view kLocked = "another recorder is writing it";

/// Locks the file that has this name, or a new empty one, so that two writers cannot both take the name.
Descriptor claim(const fs::path& path) {
  // Readers lock a file for a moment, to ask whether it is being written.
  constexpr int kTries = 40;
  for (int tries = 0; tries < kTries; ++tries) {
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, kOwnerOnly));
    require(static_cast<bool>(file), path);
    const bool taken = flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && file.isAt(path)) return file;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  refuse(path, kLocked);
}

}  // namespace

fs::path behindLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code missing;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, missing); ++links)
    path = path.parent_path() / fs::read_symlink(path, missing);
  return path;
}

void checkOutput(const Output& output) {
  const fs::path& path = output.path;
  if (isStreamAt(path)) return;
  if (std::error_code missing; fs::is_directory(path, missing))
    refuse(path, "it is a folder; name a file in it");
  require(faccessat(AT_FDCWD, fs::absolute(behindLinks(path)).parent_path().c_str(), W_OK, AT_EACCESS) == 0,
          path);
  if (isBeingRecorded(path)) refuse(path, kLocked);
  if (const std::string_view why = whyKept(output); !why.empty()) refuse(path, why);
}

void moveFile(const fs::path& from, const Output& to) {
  // A link fails if the name is taken, and otherwise gives it in one step.
  if (link(from.c_str(), to.path.c_str()) == 0) return require(unlink(from.c_str()) == 0, to.path);
  const Descriptor claimed = claim(to.path);
  if (const std::string_view why = whyKept(to); !why.empty()) refuse(to.path, why);
  require(std::rename(from.c_str(), to.path.c_str()) == 0, to.path);
}

OutputFile::OutputFile(Output output) : output_(std::move(output)), isStream_(isStreamAt(output_.path)) {
  fs::path& path = output_.path;
  if (isStream_) {
    file_ = Descriptor(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC));
    require(static_cast<bool>(file_), path);
    return;
  }
  path = behindLinks(path);
  struct stat old{};
  const bool replaces = stat(path.c_str(), &old) == 0;
  if (replaces && S_ISDIR(old.st_mode)) checkOutput(output_);
  const mode_t mode = widestMode(output_) & (replaces ? old.st_mode | kOwnerOnly : ALLPERMS);
  temporary_ = path.parent_path() / fmt::format(".tidemark-{:08x}.part", std::random_device()());
  file_ = Descriptor(open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  require(static_cast<bool>(file_), path);
  if (replaces) fchmod(file_.number(), mode);
  flock(file_.number(), LOCK_EX | LOCK_NB);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  constexpr std::size_t kBatch = 1 << 16;
  unwritten_ += bytes;
  if (unwritten_.size() >= kBatch) flush();
}

void OutputFile::flush() {
  for (std::string_view rest = unwritten_; !rest.empty();) {
    const ssize_t written = ::write(file_.number(), rest.data(), rest.size());
    require(written >= 0, output_.path);
    rest.remove_prefix(written);
  }
  unwritten_.clear();
}

void OutputFile::commit(const OutputFile* predecessor) {
  flush();
  if (isStream_) return;
  require(fsync(file_.number()) == 0, output_.path);
  if (predecessor && predecessor->isInPlace()) {
    require(std::rename(temporary_.c_str(), output_.path.c_str()) == 0, output_.path);
  } else {
    moveFile(temporary_, output_);
  }
  temporary_.clear();
}

void OutputFile::moveTo(const fs::path& path) {
  Output moved{behindLinks(path), output_.kind, output_.source};
  moveFile(output_.path, moved);
  output_ = std::move(moved);
}

bool isBeingRecorded(const Descriptor& file) {
  std::string start(live::fileHeader().size(), '\0');
  if (pread(file.number(), start.data(), start.size(), 0) <= 0 || !live::isTidemarkFile(start)) return false;
  if (flock(file.number(), LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(file.number(), LOCK_UN);
  return false;
}

bool isBeingRecorded(const fs::path& path) {
  return isBeingRecorded(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
}

}  // namespace tidemark
