#pragma once

#include "core/model/trace.h"

namespace tidemark {

/// Where a trace and its final state disagree, and what was assumed.
struct Repairs {
  /// Blocks that ended, by their address being reused or by the final state, without any free event.
  std::size_t missingFrees = 0;
  /// Blocks that came to be during the trace without an alloc event.
  std::size_t missingAllocs = 0;
  /// Blocks with only one of the two free events, as under `skip_actions`.
  std::size_t halfFrees = 0;
  /// For each event that was added, how many of the trace's came before it.
  std::vector<std::uint32_t> added;

  /// The moment after `position` events of the trace.
  Moment momentAfter(std::uint32_t position) const {
    return position + (std::ranges::lower_bound(added, position) - added.begin());
  }
};

/// Pairs the events of `trace` by address into the events, blocks, segment changes and OOMs of `device`.
/// A block's size stays 0 unless the trace gives it.
Repairs pairLifetimes(const DeviceTrace& trace, const std::vector<Context>& contexts, Device& device);

}  // namespace tidemark
