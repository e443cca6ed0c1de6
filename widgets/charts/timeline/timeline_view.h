#pragma once

#include <QWidget>

#include "widgets/charts/timeline/lanes.h"
#include "widgets/charts/timeline/timeline_picture.h"
#include "widgets/session/session.h"

namespace tidemark {

/// The active-memory timeline. timeline_input.cpp has its mouse and keys.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  TimelineView(Session& session, Viewport& viewport);

  void setColorBy(ColorBy colorBy);
  /// Leaves only the first lane.
  void setFolded(bool folded);
  /// Where the allocations are drawn.
  QRect plotArea() const;
  BlockId blockAt(QPointF point);
  /// What hovering there says.
  QString describe(QPointF point);

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Drag {
    QPointF start;
    /// The axis position that was under the pointer.
    double position = 0;
    bool pans = false;
    bool moved = false;
  };

  void invalidate();
  void updateLanes();
  const TimelinePicture& picture();
  Projection projection() const { return {viewport_.axis(), viewport_.from(), viewport_.to(), plotArea()}; }
  int laneHeight() const { return fontMetrics().height() + 2; }
  int laneAt(QPointF point) const;
  const Lanes::Band* bandAt(QPointF point) const;
  QPoint toPixel(QPointF point) const;
  double yOf(Bytes bytes) const;

  void paintMarkers(QPainter& painter, const Theme& theme);
  void paintLineTags(QPainter& painter, const Theme& theme, std::vector<QRectF>& tags);
  void paintGaps(QPainter& painter, const Theme& theme);
  void paintScope(QPainter& painter, const Theme& theme);

  void fitSelection();
  void goToStep(int offset);
  void selectNeighbour(int offset);

  Session& session_;
  Viewport& viewport_;
  Lanes lanes_;
  TimelinePicture picture_;
  bool stale_ = true;
  ColorBy colorBy_ = ColorBy::Site;
  std::optional<Drag> drag_;
};

}  // namespace tidemark
