#include "widgets/charts/timeline/band_image.h"

namespace tidemark {

BlockColors::BlockColors(const Source& source, const Theme& theme, ColorBy colorBy,
                         std::shared_ptr<const BlockMask> lit)
    : source_(source),
      lines_(source.mainLines().ofStack),
      theme_(theme),
      colorBy_(colorBy),
      categories_(colorBy == ColorBy::Category ? source.categories().data() : nullptr),
      lit_(std::move(lit)),
      shades_(
          std::max({kCategoryKeys.size(), source.stacks.frameCount(), source.recording->modules.size()})) {}

void BlockColors::fillShades(std::uint32_t key) {
  QColor color;
  switch (colorBy_) {
    case ColorBy::Site: color = theme_.site(source_, SiteId(key)); break;
    case ColorBy::Category: color = theme_.category(static_cast<Category>(key)); break;
    case ColorBy::Module: color = theme_.module(source_, ModuleId(key)); break;
  }
  shades_[key] = {(lit_ ? theme_.lit(color) : color).rgb(), theme_.dimmed(color).rgb()};
}

void paintBands(const Raster& raster, BlockColors& colors, QRgb background, QImage& image) {
  // Columns are filled a few at a time and then copied across, since writing down an image misses the cache.
  constexpr int kBatch = 16;
  constexpr int kThickEnoughForEdge = 5;
  const int height = image.height();
  std::vector<QRgb> batch(static_cast<std::size_t>(kBatch) * height);
  for (int left = 0; left < image.width(); left += kBatch) {
    const int count = std::min(kBatch, image.width() - left);
    std::ranges::fill(batch, background);
    for (int i = 0; i < count; ++i) {
      QRgb* column = batch.data() + (std::ptrdiff_t{i} * height);
      for (const Raster::Band& band : raster.column(left + i)) {
        const int top = std::min(band.top, height);
        if (band.bottom >= top) continue;
        const QRgb color = colors.of(band.block);
        std::fill(column + band.bottom, column + top, color);
        // A quarter of the way to the background, so that neighbours from one site stay apart.
        const auto quarter = [](QRgb rgb) { return (rgb >> 2) & 0x3f3f3f; };
        if (top - band.bottom >= kThickEnoughForEdge)
          column[top - 1] = color - quarter(color) + quarter(background);
      }
    }
    for (int row = 0; row < height; ++row) {
      QRgb* line = reinterpret_cast<QRgb*>(image.scanLine(height - 1 - row)) + left;
      for (int i = 0; i < count; ++i) line[i] = batch[(i * height) + row];
    }
  }
}

}  // namespace tidemark
