#pragma once

#include <QImage>

#include "core/analysis/timeline/timeline_raster.h"
#include "widgets/common/theme.h"

namespace tidemark {

enum class ColorBy : std::uint8_t { Site, Category, Module };

/// The colour of each block, dimmed unless it is lit.
class BlockColors {
 public:
  /// Categories need the analyses to have ended. `lit` may be null.
  BlockColors(const Source& source, const Theme& theme, ColorBy colorBy,
              std::shared_ptr<const BlockMask> lit);

  QRgb of(BlockId block) {
    const std::uint32_t key = keyOf(block);
    if (shades_[key][0] == 0) fillShades(key);
    return shades_[key][lit_ && !(*lit_)[block]];
  }

 private:
  std::uint32_t keyOf(BlockId block) const {
    if (colorBy_ == ColorBy::Site) return lines_[source_.device.blocks[block].stack];
    if (colorBy_ == ColorBy::Category) return static_cast<std::uint32_t>(categories_[block]);
    return source_.recording->contexts[source_.device.blocks[block].context].module;
  }
  void fillShades(std::uint32_t key);

  const Source& source_;
  std::span<const FrameId> lines_;
  Theme theme_;
  ColorBy colorBy_;
  const Category* categories_;
  std::shared_ptr<const BlockMask> lit_;
  /// Full and dimmed, by key.
  std::vector<std::array<QRgb, 2>> shades_;
};

/// Fills `image`, which has one pixel for each column and row of the raster.
void paintBands(const Raster& raster, BlockColors& colors, QRgb background, QImage& image);

}  // namespace tidemark
