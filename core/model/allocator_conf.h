#pragma once

#include <string_view>

#include "core/model/recording.h"

namespace tidemark {

/// Requests from 1 to 10 MiB share segments of this size, and large expandable segments grow by it.
constexpr Bytes kLargeSegment = 20 * kMiB;

/// The part of `PYTORCH_CUDA_ALLOC_CONF` that decides where blocks go.
struct AllocatorConf {
  bool expandable = false;
  Bytes maxSplitSize = std::numeric_limits<Bytes>::max();
  /// How much larger than the request a block that may not be split can be.
  Bytes maxNonSplitRounding = kLargeSegment;
  decltype(Rounding::divisions) divisions{};
  /// A share of the process's limit; 0 is off.
  double collectionThreshold = 0;

  bool operator==(const AllocatorConf&) const = default;
};

/// Reads a value of that variable as PyTorch does. Throws InputError, also for a setting that is not
/// modelled.
AllocatorConf parseAllocatorConf(std::string_view text);

/// As a snapshot would state them for this value of the variable. Settings that are not modelled are only
/// shown.
AllocatorSettings settingsOf(std::string_view text);

/// What `device` was recorded under. Throws InputError if that is not modelled.
AllocatorConf recordedConf(const Recording& recording, const Device& device);

}  // namespace tidemark
