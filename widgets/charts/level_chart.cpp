#include "widgets/charts/level_chart.h"

#include <QPainter>

#include "core/analysis/timeline/axis.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"

namespace tidemark {
namespace {

constexpr int kColumns = 600;

}  // namespace

LevelChart::Curves LevelChart::curvesOf(const Both<Excerpt>& excerpts) {
  const auto length = [](const Excerpt& excerpt) { return excerpt.range.last + 1.0 - excerpt.range.first; };
  const auto curve = [&](const Excerpt& excerpt) {
    const int count =
        qCeil(kColumns * length(excerpt) / std::max(length(excerpts.before), length(excerpts.after)));
    std::vector<Bytes> heights;
    for (const Range& column :
         Axis(excerpt.source().device, false).columns(excerpt.range.first, excerpt.range.last + 1.0, count)) {
      heights.push_back(excerpt.view->levels().peak(column).level.active);
    }
    return heights;
  };
  return {curve(excerpts.before), curve(excerpts.after)};
}

LevelChart::LevelChart() {
  setObjectName("compareChart");
  setAccessibleName("Active memory before and after");
  setMinimumHeight(4 * fontMetrics().height());
}

void LevelChart::setCurves(Curves curves) {
  curves_ = std::move(curves);
  update();
}

void LevelChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  if (curves_.before.empty()) return;
  const QRectF plot = QRectF(rect()).adjusted(0, fontMetrics().height() + 6, 0, 0);
  const auto top = static_cast<double>(
      std::max({Bytes{1}, std::ranges::max(curves_.before), std::ranges::max(curves_.after)}));
  const double columnWidth = plot.width() / kColumns;
  painter.setRenderHint(QPainter::Antialiasing);
  int legendLeft = 6;
  for (auto [name, curve, color] :
       {std::tuple("Before", &curves_.before, theme.link), {"After", &curves_.after, theme.danger}}) {
    QPolygonF line;
    double x = 0;
    for (const Bytes bytes : *curve) {
      const double y = plot.bottom() - (plot.height() * static_cast<double>(bytes) / top);
      line << QPointF(x, y) << QPointF(x + columnWidth, y);
      x += columnWidth;
    }
    painter.setPen(color);
    painter.drawPolyline(line);
    const QString legend = QString("%1: peak %2").arg(name, bytesText(std::ranges::max(*curve)));
    painter.drawText(legendLeft, fontMetrics().ascent() + 2, legend);
    legendLeft += fontMetrics().horizontalAdvance(legend) + 18;
    color.setAlpha(45);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawPolygon(line << QPointF(x, plot.bottom()) << plot.bottomLeft());
  }
}

}  // namespace tidemark
