#pragma once

#include <span>

#include "core/output/json/json.h"
#include "core/query/excerpt.h"

namespace tidemark {

/// The blocks that a page holds one by one.
struct SingleBlocks {
  /// Ascending.
  std::vector<BlockId> blocks;
  /// Every block that is alive in one of these is among them. They are in order, and do not touch.
  std::vector<Range> stretches;
};

/// The blocks that are alive at some moment of `range`, ascending.
std::vector<BlockId> blocksAliveIn(const View& view, Range range);

/// The step that holds a moment of the excerpt. Without one, or if it is very long, the events nearby.
Range surroundingsOf(const Excerpt& excerpt, Moment moment);

/// All of the excerpt's if they are at most `budget`. Else those around the peak, the first OOMs, the last
/// step and the first, as far as they fit.
SingleBlocks chooseSingleBlocks(const Excerpt& excerpt, std::size_t budget);

/// `groups` gives each block's group in the timeline.
Json singleBlocksData(const Device& device, const SingleBlocks& chosen,
                      std::span<const std::uint32_t> groups);

}  // namespace tidemark
