#pragma once

#include <span>

#include "core/index/subset.h"

namespace tidemark {

/// The peak within each column, so that no spike is lost between pixels.
std::vector<Peak> columnPeaks(const Levels& levels, std::span<const Range> columns);

/// The stacked timeline, one pixel column at a time. Its cost follows the pixels, not the blocks, so every
/// block counts towards the height even when it is too thin to get a pixel of its own.
struct Raster {
  /// Rows count upwards from 0; `top` is not included.
  struct Band {
    BlockId block = kNoBlock;
    std::int32_t bottom = 0;
    std::int32_t top = 0;
  };

  /// The bands of a column, in painting order.
  std::span<const Band> column(int x) const {
    return std::span(bands).subspan(ends[x].first, ends[x].second);
  }
  BlockId blockAt(int x, int row) const;

  std::vector<Band> bands;
  /// First band and number of bands, by column.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
};

/// Stacks the blocks alive at each column's peak, oldest at the bottom. A row shows the block at its middle
/// byte; a block in `lit` gets a row however small it is. Here an empty `lit` means none.
Raster rasterize(const Subset& subset, std::span<const Peak> columns, double bytesPerRow,
                 const BlockMask& lit);

}  // namespace tidemark
