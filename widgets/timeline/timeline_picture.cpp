#include "widgets/timeline/timeline_picture.h"

namespace tidemark {

void TimelinePicture::render(const View& view, const Viewport& viewport, QSize pixels, const Theme& theme,
                             bool byCategory, const std::shared_ptr<const BlockMask>& lit) {
  constexpr double kHeadroom = 1.14;  // for the peak's label
  columns_ =
      columnPeaks(view.levels(), viewport.axis().columns(viewport.from(), viewport.to(), pixels.width()));
  // Reserved memory cannot be filtered, and would flatten what a filter leaves.
  showsReserved_ = view.source.device.has.reserved && view.filter.empty();
  Bytes highest = kKiB;
  for (const Peak& peak : columns_)
    highest = std::max({highest, peak.level.active, showsReserved_ ? peak.level.reserved : 0});
  top_ = static_cast<double>(highest) * kHeadroom;

  static const BlockMask kNone;
  raster_ = rasterize(view, columns_, top_ / pixels.height(), lit ? *lit : kNone);
  if (image_.size() != pixels) image_ = QImage(pixels, QImage::Format_RGB32);
  BlockColors colors(view.source, theme, byCategory, lit);
  paintBands(raster_, colors, theme.background.rgb(), image_);
  if (showsReserved_) drawReservedLine(theme.faintText.rgb(), 1 + (pixels.height() / 500));
}

void TimelinePicture::drawReservedLine(QRgb color, int thickness) {
  const int height = image_.height();
  const auto yOf = [&](int x) {
    return static_cast<int>(height * (1 - (static_cast<double>(column(x).level.reserved) / top_)));
  };
  for (int x = 0; x < image_.width(); ++x) {
    const int first = std::max(std::min(yOf(x - 1), yOf(x)) - thickness, 0);
    const int end = std::min(std::max(yOf(x - 1), yOf(x)), height);
    for (int y = first; y < end; ++y) image_.setPixel(x, y, color);
  }
}

}  // namespace tidemark
