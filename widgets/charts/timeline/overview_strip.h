#pragma once

#include <QWidget>

#include "widgets/charts/timeline/timeline_view.h"
#include "widgets/session/session.h"

namespace tidemark {

/// The whole recording in outline, with a frame around what the timeline shows. Drag the frame, or an edge.
class OverviewStrip : public QWidget {
 public:
  OverviewStrip(Session& session, Viewport& viewport, const TimelineView& timeline);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  enum class Grip : std::uint8_t { Left, Right, Middle, Outside };

  Projection projection() const;
  Grip gripAt(double x) const;
  void drawOutline(const Projection& at);

  Session& session_;
  Viewport& viewport_;
  const TimelineView& timeline_;
  QImage outline_;
  /// What the outline was drawn for, besides its view and size.
  std::pair<bool, qint64> outlineKey_;
  Grip grip_ = Grip::Outside;
  double gripOffset_ = 0;
};

}  // namespace tidemark
