#include "widgets/charts/statistics_plot.h"

#include <QMouseEvent>
#include <QPainter>

#include "core/output/text/statistics_table.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"

namespace tidemark {

StatisticsPlot::StatisticsPlot() {
  setObjectName("statisticsPlot");
  setAccessibleName("Plot of the statistics");
  setMinimumSize(240, 100);
}

void StatisticsPlot::plot(std::shared_ptr<const Recording> recording, std::size_t counter, int rank) {
  recording_ = std::move(recording);
  counter_ = counter;
  rank_ = rank;
  marked_ = -1;
  update();
  if (!recording_) return;
  longestRank_ = 1;
  lowest_ = 0;
  highest_ = 1;
  for (const Device& device : recording_->devices)
    longestRank_ = std::max(longestRank_, rowsOfRank(recording_->statistics, device.index).size());
  for (const Statistics::Row& row : recording_->statistics.rows) {
    for (const Statistics::Edge edge : {Statistics::Start, Statistics::End}) {
      lowest_ = std::min(lowest_, row.at(edge, counter).value_or(0));
      highest_ = std::max(highest_, row.at(edge, counter).value_or(0));
    }
  }
}

void StatisticsPlot::markRow(int row) {
  marked_ = row;
  update();
}

QRectF StatisticsPlot::area() const {
  const int line = fontMetrics().height();
  return rect().adjusted(fontMetrics().horizontalAdvance("-1000.0 MiB") + 8, 2 * line, -8, -line - 8);
}

QPointF StatisticsPlot::pointAt(std::size_t index, std::int64_t value) const {
  const QRectF box = area();
  const double along = (static_cast<double>(index) + 0.5) / static_cast<double>(longestRank_);
  const double up = static_cast<double>(value - lowest_) / static_cast<double>(highest_ - lowest_);
  return {box.left() + (box.width() * along), box.bottom() - (box.height() * up)};
}

/// Keeps the highest point of each pixel column, so that no spike is lost.
QPolygonF StatisticsPlot::lineOf(int rank) const {
  QPolygonF line;
  const auto rows = rowsOfRank(recording_->statistics, rank);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto value = rows[i].at(Statistics::End, counter_);
    if (!value) continue;
    const QPointF point = pointAt(i, *value);
    if (line.isEmpty() || point.x() >= line.last().x() + 1) {
      line << point;
    } else {
      line.last().setY(std::min(line.last().y(), point.y()));
    }
  }
  return line;
}

void StatisticsPlot::paintAxes(QPainter& painter) const {
  const Theme theme(palette());
  const QRectF box = area();
  const int line = fontMetrics().height();
  const Statistics::Counter& counter = recording_->statistics.counters[counter_];
  for (const std::int64_t value : {lowest_, lowest_ + ((highest_ - lowest_) / 2), highest_}) {
    const double y = pointAt(0, value).y();
    painter.setPen(theme.grid);
    painter.drawLine(QLineF(box.left(), y, box.right(), y));
    painter.setPen(theme.faintText);
    painter.drawText(QRectF(0, y - line, box.left() - 6, 2 * line), Qt::AlignRight | Qt::AlignVCenter,
                     qt(formatCounter(counter, value)));
  }
  const auto rows = rowsOfRank(recording_->statistics, rank_);
  const double labelWidth = fontMetrics().horizontalAdvance("00000000");
  double nextFree = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double x = pointAt(i, 0).x();
    if (x < nextFree) continue;
    painter.drawText(QRectF(x - (labelWidth / 2), box.bottom() + 4, labelWidth, line), Qt::AlignCenter,
                     rows[i].step ? QString::number(*rows[i].step) : qt(rows[i].phase));
    nextFree = x + labelWidth;
  }
  painter.setPen(theme.text);
  painter.drawText(rect().adjusted(6, 4, 0, 0), Qt::AlignTop,
                   QString("%1 by step, rank %2%3")
                       .arg(qt(counterTitle(counter)), QString::number(rank_),
                            recording_->devices.size() > 1 ? " (the others in grey)" : ""));
}

void StatisticsPlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  if (!recording_) return;
  paintAxes(painter);
  painter.setPen(Theme::mix(theme.background, theme.faintText, 0.6));
  for (const Device& device : recording_->devices) {
    if (device.index != rank_) painter.drawPolyline(lineOf(device.index));
  }
  painter.setRenderHint(QPainter::Antialiasing);
  const QPolygonF line = lineOf(rank_);
  const bool roomForDots = area().width() > 8.0 * static_cast<double>(longestRank_);
  painter.setPen(QPen(theme.link, roomForDots ? 2 : 1));
  painter.drawPolyline(line);
  const auto rows = rowsOfRank(recording_->statistics, rank_);
  for (std::size_t i = 0; roomForDots && i < rows.size(); ++i) {
    const auto start = rows[i].at(Statistics::Start, counter_);
    const auto end = rows[i].at(Statistics::End, counter_);
    painter.setPen(theme.link);
    if (start && end) painter.drawLine(pointAt(i, *start), pointAt(i, *end));
    painter.setBrush(theme.background);
    if (start) painter.drawEllipse(pointAt(i, *start), 3, 3);
    painter.setBrush(theme.link);
    if (end) painter.drawEllipse(pointAt(i, *end), 3, 3);
  }
  if (marked_ < 0) return;
  const Statistics::Row& marked = recording_->statistics.rows[marked_];
  const double x = pointAt(&marked - rowsOfRank(recording_->statistics, marked.rank).data(), 0).x();
  painter.setPen(QPen(theme.accent, 1, Qt::DashLine));
  painter.drawLine(QLineF(x, area().top(), x, area().bottom()));
}

void StatisticsPlot::mousePressEvent(QMouseEvent* event) {
  if (!recording_) return;
  const auto rows = rowsOfRank(recording_->statistics, rank_);
  const double along = (event->position().x() - area().left()) / area().width();
  const auto index = std::clamp<std::ptrdiff_t>(
      static_cast<std::ptrdiff_t>(along * static_cast<double>(longestRank_)), 0, std::ssize(rows) - 1);
  Q_EMIT rowClicked(static_cast<int>(&rows[index] - recording_->statistics.rows.data()));
}

}  // namespace tidemark
