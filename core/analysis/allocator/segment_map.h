#pragma once

#include "core/index/device_index.h"

namespace tidemark {

/// A segment at one moment. The mapped pieces of an expandable segment that touch are one.
struct SegmentRow {
  Address address = 0;
  Bytes size = 0;
  std::uint64_t stream = 0;
  PoolId pool;
  bool expandable = false;
  /// By address.
  std::vector<BlockId> blocks;
  Bytes freeBytes = 0;
  Bytes largestFree = 0;
};

/// By stream, pool and address.
std::vector<SegmentRow> mapSegments(const DeviceIndex& index, Moment moment);

struct FragmentationSample {
  Bytes reserved = 0;
  /// Free bytes in segments that also hold live blocks, which the allocator cannot give back.
  Bytes stranded = 0;
};

/// One for each of `moments`, which must not decrease.
std::vector<FragmentationSample> sampleFragmentation(const DeviceIndex& index,
                                                     std::span<const Moment> moments);

}  // namespace tidemark
