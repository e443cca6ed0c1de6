#pragma once

#include <map>
#include <mutex>

#include "core/live/store/transcript.h"

namespace tidemark::live {

/// Names the files of one `tidemark run`. A script that checks a file by its name must find the right process
/// of this run there, or nothing. Any thread may use it.
class JobFiles {
 public:
  /// Moves the recordings that an earlier run left under its names out of the way. `ownRank` is that of this
  /// process, if each rank has a `tidemark run` of its own.
  JobFiles(const RecordingOptions& options, std::optional<Rank> ownRank);

  Target targetOf(pid_t process, std::optional<Rank> rank);
  void ended(pid_t process, const std::optional<Outcome>& outcome);
  /// Once all have ended: gives the plain name to the trainer, and tells the user what was recorded.
  void settle(pid_t command);
  /// Says where those went that nothing has replaced.
  void tellOfOldFiles() const;

 private:
  struct Entry {
    pid_t process = 0;
    Outcome outcome;
  };

  std::filesystem::path pathFor(const std::string& who) const;
  void setAsideOldFiles(std::optional<Rank> ownRank);
  bool isFree(const std::filesystem::path& path) const;
  void move(Entry& entry, const std::filesystem::path& path) const;
  void takePlainNameFrom(Entry& entry);
  Entry* findTrainer(pid_t command);
  void tellWhatIsMissing() const;

  const RecordingOptions& options_;
  std::mutex mutex_;
  /// The process that has the name that the user gave; 0 for none.
  pid_t plainHolder_ = 0;
  std::map<Field, pid_t> rankHolders_;
  std::vector<Entry> ended_;
  std::vector<pid_t> declined_;
  /// By their former names.
  std::vector<std::filesystem::path> setAside_;
};

}  // namespace tidemark::live
