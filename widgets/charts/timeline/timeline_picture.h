#pragma once

#include "widgets/charts/timeline/band_image.h"
#include "widgets/charts/timeline/viewport.h"
#include "widgets/session/session.h"

namespace tidemark {

/// The stacked allocations of one view at one zoom, with the reserved lines, in device pixels.
class TimelinePicture {
 public:
  /// Bytes by column, as far as the line goes.
  using Line = std::vector<std::optional<Bytes>>;

  void render(const Session& session, const Viewport& viewport, QSize pixels, const Theme& theme,
              ColorBy colorBy);

  const QImage& image() const { return image_; }
  /// The bytes at the upper edge.
  double top() const { return top_; }
  /// The moment that a pixel column shows, and its counters.
  const Peak& column(int x) const { return columns_[std::clamp(x, 0, image_.width() - 1)]; }
  /// `y` counts down from the upper edge.
  BlockId blockAt(int x, int y) const { return raster_.blockAt(x, image_.height() - 1 - y); }
  const Line& reserved() const { return reserved_; }

 private:
  void drawLine(const Line& line, QRgb color, int thickness);

  std::vector<Peak> columns_;
  Raster raster_;
  QImage image_;
  double top_ = 1;
  Line reserved_;
  Line predicted_;
};

}  // namespace tidemark
