#include "widgets/timeline/lanes.h"

#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

enum Lane : std::uint8_t { StepLane, PhaseLane, FirstScopeLane };
constexpr int kMostLanes = FirstScopeLane + 3;

auto firstEndingFrom(const std::vector<Lanes::Band>& bands, Moment moment) {
  return std::ranges::lower_bound(bands, moment, {}, [](const Lanes::Band& band) { return band.range.last; });
}

}  // namespace

void Lanes::update(const Source& source, bool analysed) {
  source_ = &source;
  lanes_.assign(source.device.has.history ? FirstScopeLane : 0, {});
  if (lanes_.empty()) return;
  if (analysed) {
    const Steps& steps = source.steps();
    for (std::uint32_t i = 0; i < steps.list.size(); ++i) lanes_[StepLane].push_back({steps.list[i], i});
    for (const PhaseSpan& span : steps.phases)
      lanes_[PhaseLane].push_back({span.range, static_cast<std::uint32_t>(span.phase)});
  }
  for (const Span& span : source.device.spans) {
    const Range range{span.range.first + 1, std::min(span.range.last, source.device.lastMoment())};
    if (range.first > range.last ||
        startsWithAny(source.stacks.text(span.name), {"Optimizer.", "ProfilerStep#"}))
      continue;
    int lane = FirstScopeLane;
    while (lane < count() && lanes_[lane].back().range.last >= range.first) ++lane;
    if (lane == kMostLanes) continue;
    if (lane == count()) lanes_.emplace_back();
    lanes_[lane].push_back({range, span.name});
  }
}

QString Lanes::label(int lane, const Band& band) const {
  if (lane == StepLane) return QString("step %1").arg(band.subject);
  return qt(lane == PhaseLane ? nameOf(static_cast<Phase>(band.subject))
                              : source_->stacks.text(band.subject).substr(0, 200));
}

const Lanes::Band* Lanes::bandAt(int lane, Moment moment) const {
  if (lane < 0 || lane >= count()) return nullptr;
  const auto band = firstEndingFrom(lanes_[lane], moment);
  return band != lanes_[lane].end() && band->range.contains(moment) ? &*band : nullptr;
}

void Lanes::paint(QPainter& painter, const Theme& theme, const Projection& projection) const {
  const QRect& area = projection.area;
  const QFontMetrics metrics = painter.fontMetrics();
  for (int lane = 0; lane < count(); ++lane) {
    const int height = area.height() / count();
    const QRectF row(area.left(), area.top() + (lane * height), area.width(), height - 1);
    painter.setPen(theme.faintText);
    if (lane <= FirstScopeLane && !lanes_[lane].empty()) {
      painter.drawText(QRectF(0, row.top(), row.left() - 7, row.height()), Qt::AlignRight | Qt::AlignVCenter,
                       std::array{"Steps", "Phases", "Scopes"}[lane]);
    }
    painter.setPen(theme.text);
    auto band = firstEndingFrom(lanes_[lane], projection.axis.momentAt(projection.from));
    while (band != lanes_[lane].end() && projection.leftOf(band->range.first) < row.right()) {
      const double left = projection.leftOf(band->range.first);
      const double right = std::max(projection.rightOf(band->range.last), left + 1);
      const QRectF box = QRectF(left, row.top(), right - left - (right - left > 4), row.height()) & row;
      const bool odd = (band - lanes_[lane].begin()) % 2 != 0;
      painter.fillRect(box, lane == PhaseLane
                                ? theme.phase(static_cast<Phase>(band->subject))
                                : Theme::mix(theme.background, lane == StepLane ? theme.text : theme.accent,
                                             odd ? 0.17 : 0.1));
      if (box.width() > metrics.averageCharWidth()) {
        QString text = label(lane, *band);
        if (lane == StepLane && metrics.horizontalAdvance(text) + 4 > box.width())
          text = QString::number(band->subject);
        if (lane >= FirstScopeLane && box.width() > 40)
          text = metrics.elidedText(text, Qt::ElideRight, static_cast<int>(box.width()) - 4);
        if (metrics.horizontalAdvance(text) + 4 <= box.width())
          painter.drawText(box, Qt::AlignCenter | Qt::TextSingleLine, text);
      }
      // Bands narrower than a pixel are passed over, so the cost follows the width.
      band = std::max(std::next(band),
                      firstEndingFrom(lanes_[lane], projection.axis.momentAt(projection.position(right))));
    }
  }
}

}  // namespace tidemark
