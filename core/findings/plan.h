#pragma once

#include "core/query/source.h"

namespace tidemark {

/// All that `tidemark advise` and the Advice tab say. It points into its source.
struct Plan {
  struct Row {
    /// Null for an allocator setting, which is `settings.recommended()`.
    const Advice* advice = nullptr;
    Bytes peakAllocated = 0;
    /// Empty if the allocator cannot be replayed, and for checkpointing.
    std::optional<Bytes> peakReserved;
    /// Of allocated bytes, or for a setting, of reserved ones.
    Bytes saves = 0;
  };

  Bytes peakAllocated = 0;
  /// Best first.
  std::vector<Row> rows;
  /// With all the changes to the program, if that is lower than with any one.
  std::optional<Bytes> peakWithAll;
  WhatIf settings;
};

Plan planFor(const Source& source);

/// Allocated bytes by moment, if all of `advice` is taken that can be.
std::vector<Bytes> allocatedWith(const Source& source, std::span<const Advice* const> advice);

}  // namespace tidemark
