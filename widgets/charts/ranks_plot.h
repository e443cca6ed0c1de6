#pragma once

#include <QWidget>

#include "core/findings/overview.h"

namespace tidemark {

/// The active memory of every file of an overview, on one axis of time. A click chooses the nearest.
class RanksPlot : public QWidget {
  Q_OBJECT

 public:
  RanksPlot();

  /// It hides itself unless two or more have a clock.
  void setOverview(std::shared_ptr<const Overview> overview);
  void setOpenMember(std::optional<std::size_t> member);
  /// In the widget's coordinates.
  QPolygonF lineOf(std::size_t member) const;

 Q_SIGNALS:
  void chosen(std::size_t member);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  QRect plotArea() const;
  std::optional<std::size_t> memberAt(QPointF point) const;
  QString nameOf(std::size_t member) const;

  std::shared_ptr<const Overview> overview_;
  std::vector<Microseconds> starts_;
  Microseconds length_ = 1;
  double top_ = 1;
  std::optional<std::size_t> open_;
  std::optional<std::size_t> hovered_;
};

}  // namespace tidemark
