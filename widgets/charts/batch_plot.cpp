#include "widgets/charts/batch_plot.h"

#include <set>

#include "core/analysis/allocator/memory_limit.h"
#include "widgets/charts/timeline/rulers.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

BatchPlot::Curve BatchPlot::curveOf(const BatchModel& model, std::optional<Bytes> limit) {
  constexpr std::int64_t kPoints = 12;
  const Workload base = model.base().workload;
  const bool hasLimit = limit || knownLimit(*model.base().index);
  Curve curve{fit(model, hasLimit ? std::nullopt : std::optional(4 * base.batch), {}, limit)};
  const std::int64_t last = std::max(curve.fit.at.batch + (curve.fit.at.batch / 5) + 1, base.batch);
  for (const Sample& sample : model.samples()) curve.recorded.push_back(sample.workload.batch);
  std::set<std::int64_t> batches(std::from_range, curve.recorded);
  batches.insert(curve.fit.at.batch);
  for (std::int64_t i = 0; i <= kPoints; ++i) batches.insert(std::max<std::int64_t>(last * i / kPoints, 1));
  for (const std::int64_t batch : batches)
    curve.points.emplace_back(batch, model.peaksAt({batch, base.length}, curve.fit.limit));
  return curve;
}

BatchPlot::BatchPlot() {
  setObjectName("batchPlot");
  setAccessibleName("The peak against the batch size");
  setMinimumSize(240, 110);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void BatchPlot::setCurve(Curve curve) {
  curve_ = std::move(curve);
  update();
}

void BatchPlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  if (curve_.points.empty()) return;
  const int line = fontMetrics().height();
  const QRect plot = rect().adjusted(fontMetrics().horizontalAdvance("1000.5 MiB") + 8, 6, -16, -line - 6);
  const auto& [lastBatch, lastPeaks] = curve_.points.back();
  const double top = 1.1 * static_cast<double>(std::max(lastPeaks.reserved.value_or(lastPeaks.allocated),
                                                        curve_.fit.limit.value_or(0)));
  const auto pointOf = [&](std::int64_t batch, Bytes bytes) {
    return QPointF(plot.left() + (plot.width() * static_cast<double>(batch) / static_cast<double>(lastBatch)),
                   plot.bottom() - (plot.height() * static_cast<double>(bytes) / top));
  };
  const auto label = [&](std::int64_t batch, const QString& text) {
    painter.drawText(QRectF(pointOf(batch, 0) + QPointF(-100, 3), QSizeF(200, line)), Qt::AlignHCenter, text);
  };
  paintBytesRuler(painter, theme, plot, top);
  label(0, "0");
  label(curve_.fit.at.batch / 2, countText(curve_.fit.at.batch / 2));
  painter.setRenderHint(QPainter::Antialiasing);

  QPolygonF allocated;
  QPolygonF reserved;
  for (const auto& [batch, peaks] : curve_.points) {
    allocated << pointOf(batch, peaks.allocated);
    if (peaks.reserved) reserved << pointOf(batch, *peaks.reserved);
  }
  QRect legend = plot.adjusted(8, 0, 0, -4);
  for (const auto& [name, points, color] : {std::tuple(QString("— allocated"), allocated, theme.forecast),
                                            {"— reserved", reserved, theme.faintText}}) {
    if (points.isEmpty()) continue;
    painter.setPen(QPen(color, 2));
    painter.drawPolyline(points);
    painter.drawText(legend, Qt::AlignRight | Qt::AlignBottom, name);
    legend.adjust(0, 0, 0, -line);
  }
  painter.setPen(theme.text);
  painter.setBrush(theme.text);
  painter.drawText(legend, Qt::AlignRight | Qt::AlignBottom, "● recorded");
  for (const auto& [batch, peaks] : curve_.points) {
    if (std::ranges::contains(curve_.recorded, batch))
      painter.drawEllipse(pointOf(batch, peaks.allocated), 3, 3);
  }
  label(curve_.fit.at.batch, "batch " + countText(curve_.fit.at.batch));
  if (const std::optional<Bytes> limit = curve_.fit.limit) {
    painter.setPen(QPen(theme.danger, 1, Qt::DashLine));
    painter.drawLine(pointOf(0, *limit), pointOf(lastBatch, *limit));
    painter.drawLine(pointOf(curve_.fit.at.batch, 0), pointOf(curve_.fit.at.batch, *limit));
    painter.drawText(pointOf(0, *limit) + QPointF(8, -4), "limit " + bytesText(*limit));
  }
}

}  // namespace tidemark
