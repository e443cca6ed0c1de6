#pragma once

#include "core/index/subset.h"

namespace tidemark {

/// The timeline in a bounded size: the active bytes of some groups of blocks at some moments.
struct StackedHistory {
  /// The highest moment of each of some equal parts of the range; every moment, if there are few enough.
  std::vector<Moment> moments;
  /// For each moment, how many of the changes lead to it. Before the first, every group is empty.
  std::vector<std::uint32_t> changeCounts;
  std::vector<std::uint32_t> changedGroups;
  std::vector<Bytes> changedBytes;
};

/// `groups` gives each block's group. There are about `budget` changes at most, and a fifth as many moments.
StackedHistory stackHistory(const Subset& subset, Range range, std::span<const std::uint32_t> groups,
                            std::size_t budget);

}  // namespace tidemark
