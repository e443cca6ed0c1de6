#pragma once

#include <cstdint>
#include <limits>

namespace tidemark {

using Bytes = std::int64_t;
using Address = std::uint64_t;
using Microseconds = std::int64_t;

using StringId = std::uint32_t;
using FrameId = std::uint32_t;
using StackId = std::uint32_t;
using ContextId = std::uint32_t;
using BlockId = std::uint32_t;
using ModuleId = std::uint32_t;

/// Moment m is the state of a device after m events; moment 0 is the state before the first.
using Moment = std::uint32_t;

constexpr Moment kNever = std::numeric_limits<Moment>::max();
constexpr BlockId kNoBlock = std::numeric_limits<BlockId>::max();
constexpr StackId kEmptyStack = 0;
constexpr StringId kEmptyString = 0;
constexpr ModuleId kNoModule = 0;

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

/// Both ends are included.
struct Range {
  Moment first = 0;
  Moment last = 0;

  bool contains(Moment moment) const { return first <= moment && moment <= last; }
  bool operator==(const Range&) const = default;
};

enum class Action : std::uint8_t {
  Alloc,
  FreeRequested,
  FreeCompleted,
  SegmentAlloc,
  SegmentFree,
  SegmentMap,
  SegmentUnmap,
  Oom,
  Annotate,
  Other,
};

/// What memory is for.
enum class Category : std::uint8_t {
  Parameters,
  Gradients,
  OptimizerState,
  Activations,
  Temporaries,
  Communication,
  Other,
};

}  // namespace tidemark
