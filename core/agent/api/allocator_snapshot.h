#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/wire/records.h"

namespace tidemark::agent {

/// A c10::MempoolId_t. Both are 0 for the default pool.
struct PoolId {
  live::Field high = 0;
  live::Field low = 0;
};

/// What the CUDA caching allocator holds, on all devices.
struct AllocatorSnapshot {
  /// From a SnapshotInfo. Empty if that does not add up, as it would not under another layout.
  static std::optional<AllocatorSnapshot> read(const void* info);

  std::vector<live::OlderSegment> segments;
  std::vector<live::OlderBlock> blocks;
  /// The last value of PYTORCH_CUDA_ALLOC_CONF that it was given, if that could be found.
  std::optional<std::string> settings;
};

/// False for what is rather an address, a time or nothing.
constexpr bool isSegmentSize(live::Field size) {
  return size > 0 && size % 512 == 0 && size < live::Field{1} << 44;
}

}  // namespace tidemark::agent
