#pragma once

#include <map>
#include <mutex>

#include "core/files/follower.h"

namespace tidemark::live {

/// Opens the same files again and again. Of one that is being recorded, it reads only what is new.
class GrowingFiles {
 public:
  /// As openMember(). Several threads may call it, each for another file.
  std::shared_ptr<const Recording> open(const std::filesystem::path& path, Progress& progress);

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, std::optional<Feed>> feeds_;
};

}  // namespace tidemark::live
