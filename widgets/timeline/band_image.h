#pragma once

#include <QImage>

#include "core/analysis/timeline_raster.h"
#include "widgets/common/theme.h"

namespace tidemark {

/// The colour of each block, by site or by category, dimmed unless it is lit.
class BlockColors {
 public:
  /// `byCategory` needs the analyses to have ended. `lit` may be null.
  BlockColors(const Source& source, const Theme& theme, bool byCategory,
              std::shared_ptr<const BlockMask> lit);

  QRgb of(BlockId block) {
    const std::uint32_t key =
        categories_ ? static_cast<std::uint32_t>(categories_[block]) : source_.siteOf(block);
    if (shades_[key][0] == 0) fillShades(key);
    return shades_[key][lit_ && !(*lit_)[block]];
  }

 private:
  void fillShades(std::uint32_t key);

  const Source& source_;
  Theme theme_;
  const Category* categories_;
  std::shared_ptr<const BlockMask> lit_;
  /// Full and dimmed, by site or category.
  std::vector<std::array<QRgb, 2>> shades_;
};

/// Fills `image`, which has one pixel for each column and row of the raster.
void paintBands(const Raster& raster, BlockColors& colors, QRgb background, QImage& image);

}  // namespace tidemark
