#pragma once

#include <cstdint>
#include <limits>

#include "core/base/id.h"

namespace tidemark {

using Bytes = std::int64_t;
using Address = std::uint64_t;
using Microseconds = std::int64_t;

/// Stand-ins for a missing stack, so that no tree or filter loses those blocks unnoticed.
/// Each is both a frame and the stack of that one frame.
enum Placeholder : std::uint8_t { NoStack = 1, BackwardPass, OlderThanTrace };

namespace tables {
struct Frames {
  using Named = Placeholder;
};
struct Stacks {
  using Named = Placeholder;
};
struct Blocks {};
struct Modules {};
struct Holders {};
struct Shapes {};
struct Origins {};
}  // namespace tables

using FrameId = Id<tables::Frames>;
using StackId = Id<tables::Stacks>;
using BlockId = Id<tables::Blocks>;
using ModuleId = Id<tables::Modules>;
using HolderId = Id<tables::Holders>;
using ShapeId = Id<tables::Shapes>;
using OriginId = Id<tables::Origins>;
static_assert(!std::is_convertible_v<FrameId, StackId> && !std::is_convertible_v<std::uint32_t, BlockId>);
using StringId = std::uint32_t;
using ContextId = std::uint32_t;

/// Moment m is the state of a device after m events; moment 0 is the state before the first.
using Moment = std::uint32_t;

constexpr Moment kNever = std::numeric_limits<Moment>::max();
constexpr BlockId kNoBlock = BlockId::none();
constexpr StackId kEmptyStack{};
constexpr StringId kEmptyString = 0;
constexpr ModuleId kNoModule{};
constexpr HolderId kNoHolder{};
constexpr ShapeId kNoShape{};
constexpr OriginId kNoOrigin{};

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
  KvCache,
  /// Scratch space that a library such as cuBLAS keeps.
  Workspace,
  Other,
};

}  // namespace tidemark
