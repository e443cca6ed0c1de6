#include "widgets/charts/timeline/overview_strip.h"

#include <QMouseEvent>

namespace tidemark {

OverviewStrip::OverviewStrip(Session& session, Viewport& viewport, const TimelineView& timeline)
    : session_(session), viewport_(viewport), timeline_(timeline) {
  setObjectName("overview");
  setAccessibleName("Overview of the whole recording");
  setFixedHeight(30);
  setMouseTracking(true);
  connect(&session, &Session::viewChanged, this, [this] {
    outline_ = {};
    setVisible(session_.source().device.has.history);
    update();
  });
  connect(&viewport, &Viewport::changed, this, qOverload<>(&QWidget::update));
}

Projection OverviewStrip::projection() const {
  const QRect plot = timeline_.plotArea();
  return {viewport_.axis(), 0, viewport_.axis().length(), QRect(plot.left(), 2, plot.width(), height() - 5)};
}

void OverviewStrip::drawOutline(const Projection& at) {
  const Theme theme(palette());
  outline_ = QImage(at.area.size() * devicePixelRatioF(), QImage::Format_RGB32);
  outline_.fill(theme.background);
  QPainter painter(&outline_);
  const Levels& levels = session_.view()->levels();
  const double scale =
      outline_.height() / static_cast<double>(std::max<Bytes>(levels.peak().level.active, 1));
  const QColor color = Theme::mix(theme.background, theme.text, 0.35);
  int x = 0;
  for (const Peak& peak : columnPeaks(levels, at.axis.columns(at.from, at.to, outline_.width()))) {
    const int bar = qCeil(static_cast<double>(peak.level.active) * scale);
    painter.fillRect(x++, outline_.height() - bar, 1, bar, color);
  }
}

void OverviewStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  if (!session_.view()) return;
  const Projection at = projection();
  const std::pair key(at.axis.byClock(), palette().cacheKey());
  if (std::exchange(outlineKey_, key) != key || outline_.size() != at.area.size() * devicePixelRatioF())
    drawOutline(at);
  painter.drawImage(at.area, outline_);
  const double left = at.x(viewport_.from());
  const QRectF frame(left, at.area.top(), std::max(at.x(viewport_.to()) - left, 1.0), at.area.height());
  QColor fill = theme.accent;
  fill.setAlpha(40);
  painter.fillRect(frame, fill);
  for (const double edge : {frame.left(), frame.right()}) {
    painter.fillRect(QRectF(edge - 1.5, frame.top(), 3, frame.height()), theme.accent);
  }
}

OverviewStrip::Grip OverviewStrip::gripAt(double x) const {
  constexpr double kReach = 5;
  const double left = projection().x(viewport_.from());
  const double right = projection().x(viewport_.to());
  if (x < left - kReach || x > right + kReach) return Grip::Outside;
  if (right - left < 3 * kReach) return Grip::Middle;
  if (x < left + kReach) return Grip::Left;
  return x > right - kReach ? Grip::Right : Grip::Middle;
}

void OverviewStrip::mousePressEvent(QMouseEvent* event) {
  if (!session_.view()) return;
  grip_ = gripAt(event->position().x());
  gripOffset_ = grip_ == Grip::Outside ? viewport_.span() / 2
                                       : projection().position(event->position().x()) - viewport_.from();
  if (grip_ == Grip::Outside) mouseMoveEvent(event);
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event) {
  if (!session_.view()) return;
  const double position =
      std::clamp(projection().position(event->position().x()), 0.0, viewport_.axis().length());
  if (!event->buttons()) {
    setCursor(gripAt(event->position().x()) <= Grip::Right ? Qt::SizeHorCursor : Qt::OpenHandCursor);
  } else if (grip_ == Grip::Left) {
    viewport_.show(std::min(position, viewport_.to()), viewport_.to());
  } else if (grip_ == Grip::Right) {
    viewport_.show(viewport_.from(), std::max(position, viewport_.from()));
  } else {
    viewport_.pan(position - gripOffset_ - viewport_.from());
  }
}

void OverviewStrip::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  if (session_.view()) viewport_.showAll();
}

}  // namespace tidemark
