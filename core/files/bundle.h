#pragma once

#include <map>

#include "core/formats/io/archive_reader.h"
#include "core/model/recording.h"

namespace tidemark {

/// The recordings that came in one file or over one connection, by name. Each then has a path as if the file
/// were a folder, such as "ranks.zip/rank0.pickle".
using Bundle =
    std::map<std::string, std::function<std::shared_ptr<const Recording>(Progress&, bool allSteps)>>;

/// The last few are kept, so that each is unpacked once. Any thread may call these.
void keepBundle(const std::filesystem::path& path, Bundle bundle);
/// Null if there is none.
std::shared_ptr<const Bundle> keptBundle(const std::filesystem::path& path);

/// A file that was unpacked into one that has no name, and so is private and leaves nothing behind.
struct UnpackedFile {
  std::string name;
  std::shared_ptr<FILE> scratch;
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  /// `progress` must outlive it.
  Input open(Progress& progress) const;
};

/// All files from `first`, at which the archive stands, but for hidden ones.
std::vector<UnpackedFile> unpack(ArchiveReader& archive, std::optional<std::string> first);

}  // namespace tidemark
