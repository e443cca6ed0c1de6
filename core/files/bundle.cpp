#include "core/files/bundle.h"

#include <unistd.h>

#include <deque>
#include <mutex>

#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;

struct Kept {
  std::mutex mutex;
  std::deque<std::pair<fs::path, std::shared_ptr<const Bundle>>> newestFirst;
};

Kept& kept() {
  static Kept instance;
  return instance;
}

/// "runs/" and "runs" are one.
fs::path keyOf(const fs::path& path) {
  return path / "";
}

[[noreturn]] void refuseForScratch() {
  throw InputError("it cannot be unpacked into the temporary folder: " +
                   std::generic_category().message(errno));
}

}  // namespace

void keepBundle(const fs::path& path, Bundle bundle) {
  constexpr std::size_t kMost = 4;
  const std::scoped_lock lock(kept().mutex);
  auto& bundles = kept().newestFirst;
  std::erase_if(bundles, [&](const auto& each) { return each.first == keyOf(path); });
  if (!bundle.empty()) bundles.emplace_front(keyOf(path), std::make_shared<Bundle>(std::move(bundle)));
  if (bundles.size() > kMost) bundles.pop_back();
}

std::shared_ptr<const Bundle> keptBundle(const fs::path& path) {
  const std::scoped_lock lock(kept().mutex);
  const auto found =
      std::ranges::find(kept().newestFirst, keyOf(path), [](const auto& each) { return each.first; });
  return found == kept().newestFirst.end() ? nullptr : found->second;
}

Input UnpackedFile::open(Progress& progress) const {
  const auto read = [file = *this, &progress, done = std::uint64_t{0}](std::span<char> out) mutable {
    progress.report(static_cast<double>(done) / static_cast<double>(file.size + 1));
    const ssize_t got =
        pread(fileno(file.scratch.get()), out.data(), std::min<std::uint64_t>(out.size(), file.size - done),
              static_cast<off_t>(file.start + done));
    if (got < 0) refuseForScratch();
    done += got;
    return static_cast<std::size_t>(got);
  };
  return {read, size, progress};
}

std::vector<UnpackedFile> unpack(ArchiveReader& archive, std::optional<std::string> first) {
  FILE* const created = std::tmpfile();
  if (!created) refuseForScratch();
  const std::shared_ptr<FILE> scratch(created, std::fclose);
  std::vector<UnpackedFile> files;
  std::vector<char> buffer(256 * kKiB);
  std::uint64_t end = 0;
  for (std::optional<std::string> stated = std::move(first); stated; stated = archive.next()) {
    // A name is only a label: nothing is written under it.
    const std::string name =
        ("/" / fs::path(withForwardSlashes(*stated))).lexically_normal().relative_path().string();
    if (baseName(name).starts_with('.') || name.starts_with("__MACOSX/")) continue;
    limits::check(files.size(), limits::kRanks, "files in an archive");
    UnpackedFile& file = files.emplace_back(name, scratch, end);
    for (std::size_t made = 0; (made = archive.read(buffer)) > 0; file.size += made) {
      if (std::fwrite(buffer.data(), 1, made, created) != made) refuseForScratch();
    }
    end += file.size;
  }
  if (std::fflush(created) != 0) refuseForScratch();
  return files;
}

}  // namespace tidemark
