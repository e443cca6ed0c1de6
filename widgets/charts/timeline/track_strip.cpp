#include "widgets/charts/timeline/track_strip.h"

#include <QMouseEvent>

#include "core/index/samples.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

TrackStrip::TrackStrip(Session& session, const Viewport& viewport, const TimelineView& timeline)
    : session_(session), viewport_(viewport), timeline_(timeline) {
  setObjectName("tracks");
  setAccessibleName("Memory of the whole process");
  setFixedHeight((3 * fontMetrics().height()) + 4);
  hide();
  connect(&session, &Session::sourceChanged, this, [this] { setFolded(folded_); });
  connect(&session, &Session::scopeChanged, this, qOverload<>(&QWidget::update));
  connect(&viewport, &Viewport::changed, this, qOverload<>(&QWidget::update));
}

void TrackStrip::setFolded(bool folded) {
  folded_ = folded;
  setVisible(!folded && session_.view() && !tracks().empty());
}

std::vector<const Track*> TrackStrip::tracks() const {
  std::vector<const Track*> shown;
  for (const Track& track : session_.source().device.tracks) {
    // Address space is not memory.
    const bool anything =
        std::ranges::any_of(track.samples, [](const Track::Sample& sample) { return sample.bytes > 0; });
    if (track.kind != Track::Kind::VirtualSize && !track.isAuxiliary() && anything) shown.push_back(&track);
  }
  return shown;
}

Projection TrackStrip::projection() const {
  const QRect plot = timeline_.plotArea();
  const int top = fontMetrics().height() + 2;
  return {viewport_.axis(), viewport_.from(), viewport_.to(),
          QRect(plot.left(), top, plot.width(), height() - top - 3)};
}

QStringList TrackStrip::legend() const {
  QStringList entries;
  for (const Track* track : tracks()) {
    const std::optional<Bytes> bytes = sampleAt(track->samples, session_.cursor());
    entries << qt(track->name()) + " " + (bytes ? bytesText(*bytes) : "unknown");
  }
  return entries;
}

void TrackStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  const Projection at = projection();
  const QRect& plot = at.area;
  const std::vector<Range> columns = at.axis.columns(at.from, at.to, plot.width());
  painter.setPen(theme.faintText);
  painter.drawText(QRect(0, 0, plot.left() - 7, plot.top()), Qt::AlignRight, "Process");
  const std::vector<const Track*> shown = tracks();
  QStringList names = legend();
  int legendLeft = plot.left();
  for (int i = 0; i < names.size(); ++i) {
    const std::vector<std::optional<Bytes>> values = highestSamples(shown[i]->samples, columns);
    const auto first = std::ranges::find_if(values, [](const auto& value) { return value.has_value(); });
    painter.setPen(std::array{theme.link, theme.forecast, theme.text}.at(i % 3));
    if (first != values.end()) {
      const auto [least, most] = std::ranges::minmax(std::span(first, values.end()));
      // From zero, a leak would hardly tilt the line; and a hundredth is noise.
      const auto span = static_cast<double>(std::max(*most - *least, (*most / 100) + 1));
      QPolygon line;
      for (int x = static_cast<int>(first - values.begin()); x < plot.width(); ++x)
        line << QPoint(plot.left() + x, plot.bottom() - qRound(static_cast<double>(*values[x] - *least) /
                                                               span * plot.height()));
      painter.drawPolyline(line);
      if (least != most) names[i] += QString(" (%1 to %2)").arg(bytesText(*least), bytesText(*most));
    }
    painter.drawText(legendLeft, fontMetrics().ascent(), names[i]);
    legendLeft += fontMetrics().horizontalAdvance(names[i]) + 18;
  }
  painter.setClipRect(plot);
  painter.fillRect(QRectF(at.middleOf(session_.cursor()) - 0.75, plot.top(), 1.5, plot.height()),
                   theme.accent);
}

void TrackStrip::mousePressEvent(QMouseEvent* event) {
  session_.setCursor(viewport_.axis().momentAt(projection().position(event->position().x())));
}

}  // namespace tidemark
