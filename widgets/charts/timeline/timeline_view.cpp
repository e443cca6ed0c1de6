#include "widgets/charts/timeline/timeline_view.h"

#include <QEvent>

#include "core/index/identity.h"
#include "widgets/charts/timeline/rulers.h"
#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

constexpr int kMargin = 4;

/// A label on a plate, beside `anchor` on whichever side has room, and clear of those already `taken`.
void paintTag(QPainter& painter, const Theme& theme, const QRect& plot, QPointF anchor, const QString& text,
              const QColor& color, std::vector<QRectF>& taken) {
  QRectF box(0, 0, painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height());
  box.moveBottomLeft(anchor + QPointF(7, -2));
  if (box.right() > plot.right()) box.moveRight(anchor.x() - 7);
  box.moveTop(std::max<double>(box.top(), plot.top()));
  while (std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(box); }))
    box.translate(0, box.height() + 1);
  taken.push_back(box);
  QColor plate = theme.background;
  plate.setAlpha(215);
  painter.fillRect(box, plate);
  painter.setPen(color);
  painter.drawText(box, Qt::AlignCenter, text);
}

}  // namespace

TimelineView::TimelineView(Session& session, Viewport& viewport) : session_(session), viewport_(viewport) {
  setObjectName("timeline");
  setAccessibleName("Active memory timeline");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumHeight(150);
  connect(&session, &Session::sourceChanged, this, &TimelineView::updateLanes);
  connect(&session, &Session::selectionChanged, this,
          [this] { lanes_.showModule(session_.selection().module); });
  connect(&session, &Session::forecastChanged, this, &TimelineView::invalidate);
  connect(&session, &Session::summaryChanged, this, &TimelineView::updateLanes);
  connect(&session, &Session::viewChanged, this, &TimelineView::invalidate);
  connect(&session, &Session::selectionChanged, this, &TimelineView::invalidate);
  connect(&session, &Session::scopeChanged, this, qOverload<>(&QWidget::update));
  connect(&viewport, &Viewport::changed, this, &TimelineView::invalidate);
}

void TimelineView::setColorBy(ColorBy colorBy) {
  colorBy_ = colorBy;
  invalidate();
}

void TimelineView::setFolded(bool folded) {
  lanes_.setFolded(folded);
  update();
}

void TimelineView::invalidate() {
  stale_ = true;
  update();
}

void TimelineView::updateLanes() {
  lanes_.update(session_.source(), session_.summary() != nullptr, session_.selection().module);
  stale_ |= colorBy_ == ColorBy::Category;
  update();
}

bool TimelineView::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) invalidate();
  return QWidget::event(event);
}

QRect TimelineView::plotArea() const {
  const int left = fontMetrics().horizontalAdvance("1000.5 MiB") + 8;
  const QRect area =
      rect().adjusted(left, kMargin + (lanes_.count() * laneHeight()), -10, -fontMetrics().height() - 6);
  return {area.topLeft(), area.size().expandedTo({1, 1})};
}

const TimelinePicture& TimelineView::picture() {
  const QSize pixels = plotArea().size() * devicePixelRatioF();
  if (std::exchange(stale_, false) || picture_.image().size() != pixels) {
    const bool waiting = colorBy_ == ColorBy::Category && !session_.summary();
    picture_.render(session_, viewport_, pixels, Theme(palette()), waiting ? ColorBy::Site : colorBy_);
  }
  return picture_;
}

QPoint TimelineView::toPixel(QPointF point) const {
  const QPointF pixel = (point - plotArea().topLeft()) * devicePixelRatioF();
  return {qFloor(pixel.x()), qFloor(pixel.y())};
}

BlockId TimelineView::blockAt(QPointF point) {
  return picture().blockAt(toPixel(point).x(), toPixel(point).y());
}

double TimelineView::yOf(Bytes bytes) const {
  const QRect plot = plotArea();
  return plot.top() + (plot.height() * (1 - (static_cast<double>(bytes) / picture_.top())));
}

int TimelineView::laneAt(QPointF point) const {
  return qFloor((point.y() - kMargin) / laneHeight());
}

const Lanes::Band* TimelineView::bandAt(QPointF point) const {
  return lanes_.bandAt(laneAt(point), viewport_.axis().momentAt(projection().position(point.x())));
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  if (!session_.view()) return;
  const QRect plot = plotArea();
  painter.drawImage(plot, picture().image());
  paintBytesRuler(painter, theme, plot, picture_.top());
  if (session_.source().device.has.history) paintAxisRuler(painter, theme, projection());
  Projection lanes = projection();
  lanes.area = QRect(plot.left(), kMargin, plot.width(), plot.top() - kMargin);
  lanes_.paint(painter, theme, lanes);
  if (hasFocus()) painter.fillRect(0, 0, 2, height(), theme.accent);
  painter.setClipRect(plot.adjusted(-1, 0, 1, 0));
  paintGaps(painter, theme);
  paintScope(painter, theme);
  paintMarkers(painter, theme);
}

/// Fades the stretches in which single allocations cannot be seen.
void TimelineView::paintGaps(QPainter& painter, const Theme& theme) {
  const Projection at = projection();
  QColor veil = theme.background;
  veil.setAlpha(130);
  QRegion region;
  for (const Gap& gap : session_.source().device.gaps) {
    const auto within = [&](double x) { return qRound(std::clamp<double>(x, 0, width())); };
    const int left = within(at.leftOf(gap.range.first - 1));
    region += QRect(left, at.area.top(), within(at.rightOf(gap.range.last)) - left, at.area.height());
  }
  for (const QRect& part : region) painter.fillRect(part, veil);
  const QRect all = region.boundingRect() & at.area;
  const QString label = "Faded: only what was alive at intervals";
  painter.setPen(theme.faintText);
  if (all.width() > fontMetrics().horizontalAdvance(label))
    painter.drawText(all, Qt::AlignHCenter | Qt::AlignTop, label);
}

void TimelineView::paintScope(QPainter& painter, const Theme& theme) {
  const Projection at = projection();
  const QRectF plot = at.area;
  const auto shade = [&](Range range, double top, double height, int alpha) {
    QColor color = theme.accent;
    color.setAlpha(alpha);
    const double left = at.leftOf(range.first);
    painter.fillRect(QRectF(left, top, std::max(at.rightOf(range.last) - left, 2.0), height), color);
  };
  if (const auto& range = session_.range()) shade(*range, plot.top(), plot.height(), 55);
  // A block that lives between two columns has no pixel of its own, so its lifetime is always marked.
  if (const BlockId id = session_.selection().block; id != kNoBlock) {
    const Device& device = session_.source().device;
    shade({device.blocks[id].born, std::min(device.blocks[id].freed - 1, device.lastMoment())}, plot.top(), 3,
          255);
  }
  if (!session_.source().device.has.history) return;
  painter.fillRect(QRectF(at.middleOf(session_.cursor()) - 0.75, plot.top(), 1.5, plot.height()),
                   theme.accent);
}

void TimelineView::paintMarkers(QPainter& painter, const Theme& theme) {
  const Projection at = projection();
  const QRect& plot = at.area;
  const Device& device = session_.source().device;
  const auto inView = [&](double x) { return plot.left() <= x && x <= plot.left() + plot.width(); };
  std::vector<QRectF> tags;
  double lastOomX = -1e9;
  for (const Oom& oom : device.ooms) {
    const double x = at.middleOf(oom.moment);
    if (!inView(x) || x < lastOomX + 1) continue;
    painter.fillRect(QRectF(x - 1, plot.top(), 2, plot.height()), theme.danger);
    if (x > lastOomX + 200)
      paintTag(painter, theme, plot, {x, 0}, "Out of memory: " + bytesText(oom.size), theme.danger, tags);
    lastOomX = x;
  }
  const Peak& peak = session_.view()->levels().peak();
  if (const QPointF tip(at.middleOf(peak.moment), yOf(peak.level.active)); inView(tip.x())) {
    const QString name = session_.view()->filter.empty() ? "Peak " : "Peak shown ";
    paintTag(painter, theme, plot, tip,
             (device.has.history ? name : "Active ") + bytesText(peak.level.active), theme.text, tags);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.text);
    painter.drawPolygon(QPolygonF({tip, tip + QPointF(-4, -7), tip + QPointF(4, -7)}));
  }
  paintLineTags(painter, theme, tags);
}

void TimelineView::paintLineTags(QPainter& painter, const Theme& theme, std::vector<QRectF>& tags) {
  const QRect plot = plotArea();
  if (const std::span line(picture_.reserved()); !line.empty()) {
    const std::size_t column = line.size() / 8;  // not at the edge, where it may still be rising from nothing
    const auto width =
        static_cast<std::size_t>((fontMetrics().horizontalAdvance("reserved") + 16) * devicePixelRatioF());
    const Bytes highest = *std::ranges::max(line.subspan(column, std::min(width, line.size() - column)));
    paintTag(painter, theme, plot, {plot.left() + (plot.width() / 8.0), yOf(highest)}, "reserved",
             theme.faintText, tags);
  }
  const auto& forecast = session_.forecast();
  if (!forecast) return;
  paintTag(painter, theme, plot, plot.topLeft(), "— " + forecast->label, theme.forecast, tags);
  if (const auto& failure = forecast->failure) {
    const double x = projection().middleOf(*failure);
    painter.fillRect(QRectF(x - 1, plot.top(), 2, plot.height()), theme.forecast);
    if (plot.left() <= x && x <= plot.left() + plot.width())
      paintTag(painter, theme, plot, {x, 0}, "would run out", theme.forecast, tags);
  }
}

QString TimelineView::describe(QPointF point) {
  if (const Lanes::Band* band = bandAt(point)) {
    return lanes_.label(laneAt(point), *band) + "\nPeak " +
           bytesText(session_.view()->levels().peak(band->range).level.active);
  }
  if (!plotArea().contains(point.toPoint())) return {};
  const Source& source = session_.source();
  const Peak& column = picture().column(toPixel(point).x());
  QString text = QString("Event %1: %2 active").arg(countText(column.moment), bytesText(column.level.active));
  if (const BlockId id = blockAt(point); id != kNoBlock) {
    QString size = bytesText(source.device.blocks[id].requested);
    if (session_.summary()) size += ", " + qt(nameOf(source.categories()[id]));
    if (const ModuleId module = source.recording->contexts[source.device.blocks[id].context].module;
        module != kNoModule)
      size += ", in " + moduleLabel(source, module);
    const Identity identity = identityOf(source, id);
    const HolderId holder = holderNear(source.device, id, column.moment);
    QStringList what{qt(identity.name), qt(identity.tensor()), qt(identity.operatorName)};
    what.removeAll("");
    QStringList lines{qt(source.sites.label(source.siteOf(id))), size, what.join(", "),
                      holder == kNoHolder ? "" : "Held by " + qt(pathOf(*source.recording, holder)), text};
    lines.removeAll("");
    text = lines.join('\n');
  }
  return text;
}

}  // namespace tidemark
