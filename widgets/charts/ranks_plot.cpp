#include "widgets/charts/ranks_plot.h"

#include <QMouseEvent>

#include "core/base/text.h"
#include "widgets/charts/timeline/rulers.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

RanksPlot::RanksPlot() {
  setObjectName("ranksPlot");
  setAccessibleName("Active memory of each file");
  setMouseTracking(true);
  setMinimumSize(240, 110);
  hide();
}

void RanksPlot::setOverview(std::shared_ptr<const Overview> overview) {
  overview_ = std::move(overview);
  hovered_ = open_ = std::nullopt;
  const auto hasLevels = [](const Member& member) { return !member.levels.empty(); };
  setVisible(overview_ && std::ranges::count_if(overview_->members, hasLevels) > 1);
  if (isHidden()) return;
  starts_ = overview_->startsOnOneAxis();
  length_ = 1;
  top_ = 1;
  for (std::size_t i = 0; i < starts_.size(); ++i) {
    const Member& member = overview_->members[i];
    length_ = std::max(length_, starts_[i] + member.duration);
    if (hasLevels(member)) top_ = std::max(top_, 1.15 * static_cast<double>(std::ranges::max(member.levels)));
  }
  update();
}

void RanksPlot::setOpenMember(std::optional<std::size_t> member) {
  open_ = member;
  update();
}

QRect RanksPlot::plotArea() const {
  return rect().adjusted(fontMetrics().horizontalAdvance("1000.5 MiB") + 8, 4, -8,
                         -fontMetrics().height() - 4);
}

QPolygonF RanksPlot::lineOf(std::size_t member) const {
  const Member& shown = overview_->members[member];
  const QRectF plot = plotArea();
  QPolygonF line;
  for (const Bytes level : shown.levels) {
    const double share = static_cast<double>(line.size()) / static_cast<double>(shown.levels.size() - 1);
    const double time = static_cast<double>(starts_[member]) + (share * static_cast<double>(shown.duration));
    line << QPointF(plot.left() + (plot.width() * time / static_cast<double>(length_)),
                    plot.bottom() - (plot.height() * static_cast<double>(level) / top_));
  }
  return line;
}

QString RanksPlot::nameOf(std::size_t member) const {
  const Member& shown = overview_->members[member];
  return shown.tags.rank ? QString("rank %1").arg(*shown.tags.rank) : qt(shown.name);
}

void RanksPlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  const QRect plot = plotArea();
  painter.fillRect(rect(), theme.background);
  paintBytesRuler(painter, theme, plot, top_);
  const QRect beneath(plot.left(), plot.bottom() + 3, plot.width(), fontMetrics().height());
  painter.drawText(beneath, Qt::AlignLeft, "0 s");
  painter.drawText(beneath, Qt::AlignRight, qt(formatDuration(length_)));

  std::vector<std::pair<std::size_t, QColor>> marked;
  painter.setPen(Theme::mix(theme.background, theme.text, 0.35));
  for (std::size_t member = 0; member < starts_.size(); ++member) {
    painter.drawPolyline(lineOf(member));
    if (overview_->isOdd(member)) {
      marked.emplace_back(member, theme.danger);
    } else if (member == open_ || member == hovered_) {
      marked.emplace(marked.begin(), member, member == open_ ? theme.accent : theme.text);
    }
  }
  // Those are drawn again on top, and named in the same colours.
  QRect label = plot.adjusted(6, 0, 0, 0);
  for (const auto& [member, color] : marked) {
    painter.setPen(color);
    painter.drawPolyline(lineOf(member));
    painter.drawText(label, Qt::AlignLeft | Qt::AlignTop | Qt::TextSingleLine, nameOf(member));
    label.adjust(fontMetrics().horizontalAdvance(nameOf(member)) + 16, 0, 0, 0);
  }
}

std::optional<std::size_t> RanksPlot::memberAt(QPointF point) const {
  constexpr double kReach = 24;
  std::optional<std::size_t> nearest;
  double least = kReach;
  for (std::size_t member = 0; member < starts_.size(); ++member) {
    for (const QPointF each : lineOf(member)) {
      const double distance = (each - point).manhattanLength();
      if (distance >= least) continue;
      least = distance;
      nearest = member;
    }
  }
  return nearest;
}

void RanksPlot::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<std::size_t> member = memberAt(event->position());
  if (std::exchange(hovered_, member) != member) update();
}

void RanksPlot::mousePressEvent(QMouseEvent* event) {
  if (const auto member = memberAt(event->position())) Q_EMIT chosen(*member);
}

void RanksPlot::leaveEvent(QEvent* /*event*/) {
  hovered_.reset();
  update();
}

}  // namespace tidemark
