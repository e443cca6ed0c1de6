#pragma once

#include <vector>

#include "core/index/device_index.h"
#include "core/model/types.h"

namespace tidemark {

/// How a program got from one stack to the next, seen in the outermost frame in which they differ.
struct Jump {
  std::uint32_t depth = std::numeric_limits<std::uint32_t>::max();
  /// That frame of the new stack.
  FrameId target{};
  /// To an earlier line of the same function: a loop went round.
  bool backward = false;
};

/// The default Jump if the stacks are equal or from different threads.
Jump jumpBetween(const DeviceIndex& index, StackId from, StackId to);

/// The first allocation of each turn of the outermost loop that fills most of the trace, found from lines
/// that run again. Empty if there is none.
std::vector<BlockId> findLoopInStacks(const DeviceIndex& index);

/// The same from the period of the sequence of allocations alone.
std::vector<BlockId> findLoopInSequence(const DeviceIndex& index);

}  // namespace tidemark
