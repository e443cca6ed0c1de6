#pragma once

#include "core/analysis/allocator/caching_allocator.h"
#include "core/index/device_index.h"

namespace tidemark {

/// Where the blocks lie that are older than a recording. Under other settings that is unknown, but it is
/// likely to be among these.
enum class OlderLayout : std::uint8_t {
  /// In their recorded order, with the free space between them.
  AsRecorded,
  /// Side by side.
  Packed,
  /// Where a FirstStep puts them; without one, side by side.
  AfterFirstStep,
};

bool startsLate(const DeviceIndex& index);

/// Makes those blocks in an empty allocator. `place` allocates one of them, and returns false if it does not
/// fit.
bool placeOlderBlocks(const DeviceIndex& index, OlderLayout layout, bool expandable,
                      CachingAllocator& allocator,
                      const std::function<bool(BlockId, const CachingAllocator::Request&)>& place);

}  // namespace tidemark
