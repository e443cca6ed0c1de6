#pragma once

#include "core/analysis/batch/laws.h"
#include "core/index/device_index.h"

namespace tidemark {

/// A recording of a job, and what that was run with.
struct Sample {
  std::shared_ptr<const DeviceIndex> index;
  Workload workload;
  /// For messages.
  std::string name;
};

/// By block: a hash of the functions on its stack. Lines are left out, since editing a file moves them.
std::vector<std::uint32_t> placesOf(const DeviceIndex& index);

/// For each block of `base`: the laws under which it has the size of its counterpart in `other`. None if it
/// has no counterpart.
std::vector<Laws> align(const Sample& base, const Sample& other);

}  // namespace tidemark
