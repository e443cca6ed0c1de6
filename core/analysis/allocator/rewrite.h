#pragma once

#include <vector>

#include "core/model/recording.h"

namespace tidemark {

/// A change to what a program asks of the allocator.
struct Rewrite {
  /// A block that ends sooner. If that is at its birth, it is never made.
  struct Shortened {
    BlockId block;
    Moment freed = 0;
  };
  /// A block that the recording does not have.
  struct Added {
    Moment born = 0;
    Moment freed = 0;
    Bytes bytes = 0;
    /// Tells its stream and pool.
    BlockId like;
  };

  std::vector<Shortened> shortened;
  std::vector<Added> added;
  /// By block; empty if all keep their sizes.
  std::vector<Bytes> requested;
};

/// Allocated bytes, by moment. A block of another size is only rounded: what the allocator would leave
/// unsplit takes a replay.
std::vector<Bytes> allocatedUnder(const Device& device, const Rewrite& rewrite);

/// What `rewrite` adds to them at each moment where that changes, in order. It must keep the sizes.
std::vector<Track::Sample> differenceUnder(const Device& device, const Rewrite& rewrite);

}  // namespace tidemark
