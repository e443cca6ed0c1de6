#pragma once

#include "widgets/timeline/band_image.h"
#include "widgets/timeline/viewport.h"

namespace tidemark {

/// The stacked allocations of one view at one zoom, with the reserved line, in device pixels.
class TimelinePicture {
 public:
  void render(const View& view, const Viewport& viewport, QSize pixels, const Theme& theme, bool byCategory,
              const std::shared_ptr<const BlockMask>& lit);

  const QImage& image() const { return image_; }
  /// The bytes at the upper edge.
  double top() const { return top_; }
  /// The moment that a pixel column shows, and its counters.
  const Peak& column(int x) const { return columns_[std::clamp(x, 0, image_.width() - 1)]; }
  /// `y` counts down from the upper edge.
  BlockId blockAt(int x, int y) const { return raster_.blockAt(x, image_.height() - 1 - y); }
  bool showsReserved() const { return showsReserved_; }

 private:
  void drawReservedLine(QRgb color, int thickness);

  std::vector<Peak> columns_;
  Raster raster_;
  QImage image_;
  double top_ = 1;
  bool showsReserved_ = false;
};

}  // namespace tidemark
