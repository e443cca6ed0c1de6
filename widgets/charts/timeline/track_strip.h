#pragma once

#include <QWidget>

#include "widgets/charts/timeline/timeline_view.h"

namespace tidemark {

/// What was sampled of the whole process, such as its RSS, beneath the timeline. Each line has its own scale.
class TrackStrip : public QWidget {
 public:
  TrackStrip(Session& session, const Viewport& viewport, const TimelineView& timeline);

  void setFolded(bool folded);
  /// Each track's name and its value at the cursor.
  QStringList legend() const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  std::vector<const Track*> tracks() const;
  Projection projection() const;

  Session& session_;
  const Viewport& viewport_;
  const TimelineView& timeline_;
  bool folded_ = false;
};

}  // namespace tidemark
