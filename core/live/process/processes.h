#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/model/types.h"
#include "core/wire/records.h"

namespace tidemark::live {

struct Mapping {
  Address first = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  bool executable = false;
  bool writable = false;
  std::string path;
};

/// A process of this machine, as /proc shows it. Once it has gone, all is empty.
struct LocalProcess {
  pid_t pid = 0;

  std::string path(std::string_view name) const;
  std::string read(std::string_view name) const;
  std::vector<std::string> arguments() const;
  std::optional<std::string> variable(std::string_view name) const;
  std::vector<Mapping> mappings() const;
  std::vector<LocalProcess> descendants() const;
  Bytes rss() const;
  /// What it has written to and shares with no other process. Reading this takes milliseconds.
  Bytes privateBytes() const;
  bool isOwn() const;
  bool usesTorch() const;
  /// torchrun and the like, which import PyTorch only to start the ranks.
  bool isLauncher() const;
  /// As its launcher gave it.
  std::optional<Rank> rank() const;
};

/// The user's own PyTorch processes, largest first, without launchers and DataLoader workers.
std::vector<LocalProcess> findTrainers();
/// Those that a launcher has started.
std::vector<LocalProcess> ranksOf(LocalProcess launcher);

/// Each process that is recorded takes several of this one's.
void allowManyDescriptors();

}  // namespace tidemark::live
