#include <QApplication>
#include <QKeyEvent>
#include <QToolTip>

#include <cmath>

#include "widgets/charts/timeline/timeline_view.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

void TimelineView::wheelEvent(QWheelEvent* event) {
  if (!session_.view()) return;
  constexpr double kNotch = 120;
  const QPointF notches = QPointF(event->angleDelta()) / kNotch;
  const bool sideways = std::abs(notches.x()) > std::abs(notches.y());
  if (sideways || event->modifiers().testFlag(Qt::ShiftModifier)) {
    viewport_.pan(-(sideways ? notches.x() : notches.y()) * viewport_.span() / 10);
  } else {
    viewport_.zoom(std::pow(0.8, notches.y()), projection().position(event->position().x()));
  }
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  if (!session_.view()) return;
  const bool pans = event->button() != Qt::LeftButton || event->modifiers().testFlag(Qt::ShiftModifier);
  drag_ = Drag{event->position(), projection().position(event->position().x()), pans};
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  if (!session_.view()) return;
  if (!drag_) {
    const QString text = describe(event->position());
    QToolTip::showText(event->globalPosition().toPoint(),
                       text.isEmpty() ? text : plainTip(text).replace("pre-wrap", "pre"), this);
    return;
  }
  drag_->moved |=
      std::abs(event->position().x() - drag_->start.x()) >= QApplication::startDragDistance() / 2.0;
  if (!drag_->moved) return;
  const double position = projection().position(event->position().x());
  if (drag_->pans) {
    viewport_.pan(drag_->position - position);
  } else {
    const auto [from, to] = std::minmax(drag_->position, position);
    session_.setRange(viewport_.axis().columns(from, to, 1).front());
  }
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  if (!drag || drag->moved || event->button() != Qt::LeftButton) return;
  if (const Lanes::Band* band = bandAt(event->position())) return session_.setRange(band->range);
  const BlockId block = blockAt(event->position());
  session_.setCursor(picture().column(toPixel(event->position()).x()).moment);
  session_.selectBlock(block);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  if (session_.view()) fitSelection();
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  if (!session_.view()) return;
  const double cursor = viewport_.axis().position(session_.cursor());
  const double anchor = viewport_.from() <= cursor && cursor < viewport_.to()
                            ? cursor
                            : viewport_.from() + (viewport_.span() / 2);
  switch (event->key()) {
    case Qt::Key_W:
    case Qt::Key_Plus:
    case Qt::Key_Equal: return viewport_.zoom(2.0 / 3, anchor);
    case Qt::Key_S:
    case Qt::Key_Minus: return viewport_.zoom(1.5, anchor);
    case Qt::Key_A:
    case Qt::Key_Left: return viewport_.pan(-viewport_.span() / 8);
    case Qt::Key_D:
    case Qt::Key_Right: return viewport_.pan(viewport_.span() / 8);
    case Qt::Key_0: return viewport_.showAll();
    case Qt::Key_F: return fitSelection();
    case Qt::Key_P: return session_.reveal(session_.view()->levels().peak().moment);
    case Qt::Key_Home: return session_.reveal(0);
    case Qt::Key_End: return session_.reveal(kNever);
    case Qt::Key_Comma: return session_.reveal(std::max<Moment>(session_.cursor(), 1) - 1);
    case Qt::Key_Period: return session_.reveal(session_.cursor() + 1);
    case Qt::Key_BracketLeft: return goToStep(-1);
    case Qt::Key_BracketRight: return goToStep(1);
    case Qt::Key_Up: return selectNeighbour(1);
    case Qt::Key_Down: return selectNeighbour(-1);
    default: QWidget::keyPressEvent(event);
  }
}

void TimelineView::fitSelection() {
  const Device& device = session_.source().device;
  if (session_.range()) {
    viewport_.show(*session_.range());
  } else if (const BlockId id = session_.selection().block; id != kNoBlock) {
    viewport_.show(Range{device.blocks[id].born, std::min(device.blocks[id].freed, device.lastMoment())});
  } else {
    viewport_.showAll();
  }
}

void TimelineView::goToStep(int offset) {
  if (!session_.summary() || session_.source().steps().list.empty()) return;
  const Steps& steps = session_.source().steps();
  const auto current = steps.indexAt(session_.cursor());
  const std::int64_t target = current ? static_cast<std::int64_t>(*current) + offset : 0;
  session_.setRange(steps.list[std::clamp<std::int64_t>(target, 0, std::ssize(steps.list) - 1)]);
  viewport_.bringIntoView(session_.cursor());
}

void TimelineView::selectNeighbour(int offset) {
  const std::vector<BlockId> live = session_.view()->liveAt(session_.cursor());
  if (live.empty()) return;
  const auto current = std::ranges::find(live, session_.selection().block);
  const std::int64_t top = std::ssize(live) - 1;
  session_.selectBlock(
      live[current == live.end() ? top : std::clamp<std::int64_t>(current - live.begin() + offset, 0, top)]);
}

}  // namespace tidemark
