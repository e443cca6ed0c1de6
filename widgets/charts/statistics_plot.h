#pragma once

#include <QWidget>

#include "core/model/recording.h"

namespace tidemark {

/// One counter at the end of each row of the statistics, with a line for each rank.
class StatisticsPlot : public QWidget {
  Q_OBJECT

 public:
  StatisticsPlot();

  /// The line of `rank` stands out, and also shows where each of its rows started.
  void plot(std::shared_ptr<const Recording> recording, std::size_t counter, int rank);
  /// An index into the rows, or -1.
  void markRow(int row);

 Q_SIGNALS:
  void rowClicked(int row);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  QRectF area() const;
  /// `index` counts within a rank.
  QPointF pointAt(std::size_t index, std::int64_t value) const;
  QPolygonF lineOf(int rank) const;
  void paintAxes(QPainter& painter) const;

  std::shared_ptr<const Recording> recording_;
  std::size_t counter_ = 0;
  int rank_ = 0;
  int marked_ = -1;
  std::size_t longestRank_ = 1;
  std::int64_t lowest_ = 0;
  std::int64_t highest_ = 1;
};

}  // namespace tidemark
