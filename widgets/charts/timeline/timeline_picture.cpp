#include "widgets/charts/timeline/timeline_picture.h"

#include "core/index/samples.h"

namespace tidemark {

void TimelinePicture::render(const Session& session, const Viewport& viewport, QSize pixels,
                             const Theme& theme, ColorBy colorBy) {
  constexpr double kHeadroom = 1.14;  // for the peak's label
  const View& view = *session.view();
  const std::vector<Range> ranges = viewport.axis().columns(viewport.from(), viewport.to(), pixels.width());
  columns_ = columnPeaks(view.levels(), ranges);
  reserved_.clear();
  predicted_.clear();
  // Reserved memory cannot be filtered, and would flatten what a filter leaves.
  if (view.source.device.has.reserved && (view.filter.empty() || session.forecast())) {
    for (const Peak& peak : columns_) reserved_.emplace_back(peak.level.reserved);
  }
  if (const auto& forecast = session.forecast()) {
    const auto end = std::ranges::upper_bound(ranges, forecast->until, {}, &Range::first);
    predicted_ = highestSamples(forecast->bytes, {ranges.begin(), end});
  }
  Bytes highest = kKiB;
  for (const Peak& peak : columns_) highest = std::max(highest, peak.level.active);
  for (const Line* line : {&reserved_, &predicted_}) {
    if (!line->empty()) highest = std::max(highest, std::ranges::max(*line).value_or(0));
  }
  top_ = static_cast<double>(highest) * kHeadroom;

  static const BlockMask kNone;
  raster_ = rasterize(view, columns_, top_ / pixels.height(), session.lit() ? *session.lit() : kNone);
  if (image_.size() != pixels) image_ = QImage(pixels, QImage::Format_RGB32);
  BlockColors colors(view.source, theme, colorBy, session.lit());
  paintBands(raster_, colors, theme.background.rgb(), image_);
  const int thickness = 1 + (pixels.height() / 500);
  drawLine(reserved_, theme.faintText.rgb(), thickness);
  drawLine(predicted_, theme.forecast.rgb(), thickness + 2);
}

void TimelinePicture::drawLine(const Line& line, QRgb color, int thickness) {
  const int height = image_.height();
  const auto yOf = [&](int x) {
    return static_cast<int>(height * (1 - (static_cast<double>(line[std::max(x, 0)].value_or(0)) / top_)));
  };
  for (int x = 0; x < std::ssize(line); ++x) {
    const int first = std::max(std::min(yOf(x - 1), yOf(x)) - thickness, 0);
    const int end = std::min(std::max(yOf(x - 1), yOf(x)), height);
    for (int y = first; y < end; ++y) image_.setPixel(x, y, color);
  }
}

}  // namespace tidemark
