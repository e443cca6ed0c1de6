#include "core/files/growing_files.h"

#include "core/files/open.h"
#include "core/files/output_file.h"

namespace tidemark::live {

std::shared_ptr<const Recording> GrowingFiles::open(const std::filesystem::path& path, Progress& progress) {
  // Beside the peaks and the outline of the run. There may be hundreds of files.
  constexpr Bytes kBudget = kMiB;
  std::unique_lock lock(mutex_);
  std::optional<Feed>& feed = feeds_[path];
  lock.unlock();
  try {
    if (isBeingRecorded(path)) {
      if (!feed) feed.emplace(path, kBudget);
      feed->advance();
      if (!feed->ended()) return Follower(kBudget).build(feed->backlog(), progress);
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): opening it whole says why
  }
  feed.reset();
  return openMember(path, progress);
}

}  // namespace tidemark::live
