#include "widgets/charts/timeline/rulers.h"

#include <QLocale>

#include <cmath>

#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

/// The smallest of 1, 2, 5, 10, 20, ... that is at least `least`.
double roundStep(double least) {
  const double decade = std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
  for (const int multiple : {1, 2, 5}) {
    if (decade * multiple >= least) return decade * multiple;
  }
  return decade * 10;
}

QString timeLabel(double microseconds, double step) {
  const bool seconds = step >= 1e5 || microseconds >= 1e7;
  const double unit = seconds ? 1e6 : 1e3;
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step / unit) - 1e-9)));
  return QString::number(microseconds / unit, 'f', decimals) + (seconds ? " s" : " ms");
}

}  // namespace

void paintBytesRuler(QPainter& painter, const Theme& theme, const QRect& plot, double top) {
  const int lineHeight = painter.fontMetrics().height();
  const double step = std::exp2(std::ceil(std::log2(std::max(top * 2.5 * lineHeight / plot.height(), 1.0))));
  painter.setPen(theme.faintText);
  for (int tick = 0; tick * step <= top * (1 - (0.5 * lineHeight / plot.height())); ++tick) {
    const double y = plot.top() + plot.height() - (tick * step / top * plot.height());
    painter.drawLine(QLineF(plot.left() - 4, y, plot.left() - 1, y));
    painter.drawText(QRectF(0, y - lineHeight, plot.left() - 7, 2.0 * lineHeight),
                     Qt::AlignRight | Qt::AlignVCenter,
                     bytesText(static_cast<Bytes>(tick * step)).replace(".00 ", " ").replace(".0 ", " "));
  }
}

void paintAxisRuler(QPainter& painter, const Theme& theme, const Projection& projection) {
  const QRect& plot = projection.area;
  const double labelWidth = painter.fontMetrics().horizontalAdvance("00,000,000 ms");
  const double step = roundStep((projection.to - projection.from) * labelWidth / plot.width());
  const double y = plot.top() + plot.height();
  painter.setPen(theme.faintText);
  for (auto tick = static_cast<std::int64_t>(std::ceil(projection.from / step));; ++tick) {
    const double position = static_cast<double>(tick) * step;
    if (position >= projection.to) break;
    const double x = projection.x(position);
    const QString label =
        projection.axis.byClock() ? timeLabel(position, step) : countText(std::llround(position));
    painter.drawLine(QLineF(x, y, x, y + 3));
    const double halfWidth = painter.fontMetrics().horizontalAdvance(label) / 2.0;
    if (x + halfWidth < plot.right() + 8)
      painter.drawText(QPointF(x - halfWidth, y + 4 + painter.fontMetrics().ascent()), label);
  }
}

}  // namespace tidemark
