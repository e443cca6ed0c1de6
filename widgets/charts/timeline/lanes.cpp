#include "widgets/charts/timeline/lanes.h"

#include "widgets/common/qt_text.h"
#include "widgets/session/selection.h"

namespace tidemark {
namespace {

auto firstEndingFrom(const std::vector<Lanes::Band>& bands, Moment moment) {
  return std::ranges::lower_bound(bands, moment, {}, [](const Lanes::Band& band) { return band.range.last; });
}

/// The moments after the events inside a call or scope; `first` is past `last` if there are none.
Range inside(Range entryAndExit, const Device& device) {
  return {entryAndExit.first + 1, std::min(entryAndExit.last, device.lastMoment())};
}

}  // namespace

void Lanes::update(const Source& source, bool analysed, ModuleId module) {
  source_ = &source;
  lanes_.clear();
  module_.reset();
  if (!source.device.has.history) return;
  lanes_ = {{Kind::Steps}, {Kind::Phases}};
  if (analysed) {
    const Steps& steps = source.steps();
    for (std::uint32_t i = 0; i < steps.list.size(); ++i)
      lanes_[0].bands.push_back({steps.list[i], static_cast<std::uint32_t>(steps.numberOf(i))});
    for (const PhaseSpan& span : steps.phases)
      lanes_[1].bands.push_back({span.range, static_cast<std::uint32_t>(span.phase)});
    std::erase_if(lanes_, [](const Lane& lane) { return lane.bands.empty(); });
  }
  if (!source.device.moduleCalls.empty()) lanes_.push_back({Kind::Modules});
  showModule(module);
  addScopes();
}

void Lanes::showModule(ModuleId module) {
  const auto lane = std::ranges::find(lanes_, Kind::Modules, &Lane::kind);
  if (lane == lanes_.end() || std::exchange(module_, module) == module) return;
  const std::vector<Module>& modules = source_->recording->modules;
  std::vector<std::uint8_t> isParent(modules.size());
  for (const Module& each : modules) isParent[each.parent] = 1;
  // A container is never called, so what lies under it stands for it.
  std::vector<std::uint8_t> shown(modules.size());
  for (ModuleId id{1}; id < modules.size(); ++id) {
    const ModuleId parent = modules[id].parent;
    shown[id] = module == kNoModule ? parent != kNoModule || !isParent[id] : id == module || shown[parent];
  }
  lane->bands.clear();
  for (const ModuleCall& call : source_->device.moduleCalls) {
    const Range range = inside(call.range, source_->device);
    if (shown[call.module] && range.first <= range.last &&
        (lane->bands.empty() || lane->bands.back().range.last < range.first))
      lane->bands.push_back({range, call.module});
  }
}

void Lanes::addScopes() {
  constexpr int kMostScopeLanes = 3;
  const std::size_t first = lanes_.size();
  for (const Span& span : source_->device.spans) {
    const Range range = inside(span.range, source_->device);
    if (range.first > range.last ||
        startsWithAny(source_->stacks.text(span.name), {"Optimizer.", "ProfilerStep#"}))
      continue;
    std::size_t lane = first;
    while (lane < lanes_.size() && lanes_[lane].bands.back().range.last >= range.first) ++lane;
    if (lane == first + kMostScopeLanes) continue;
    if (lane == lanes_.size()) lanes_.push_back({Kind::Scopes});
    lanes_[lane].bands.push_back({range, span.name});
  }
}

QString Lanes::label(int lane, const Band& band) const {
  switch (lanes_[lane].kind) {
    case Kind::Steps: return QString("step %1").arg(band.subject);
    case Kind::Phases: return qt(nameOf(static_cast<Phase>(band.subject)));
    case Kind::Modules: return moduleLabel(*source_, ModuleId(band.subject));
    case Kind::Scopes: break;
  }
  return qt(source_->stacks.text(band.subject).substr(0, 200));
}

const Lanes::Band* Lanes::bandAt(int lane, Moment moment) const {
  if (lane < 0 || lane >= count()) return nullptr;
  const auto band = firstEndingFrom(lanes_[lane].bands, moment);
  return band != lanes_[lane].bands.end() && band->range.contains(moment) ? &*band : nullptr;
}

QColor Lanes::colorOf(const Lane& lane, const Band& band, const Theme& theme) const {
  if (lane.kind == Kind::Phases) return theme.phase(static_cast<Phase>(band.subject));
  if (lane.kind == Kind::Modules)
    return Theme::mix(theme.background, theme.module(*source_, ModuleId(band.subject)),
                      module_ == kNoModule ? 0.6 : 1);
  const bool odd = (&band - lane.bands.data()) % 2 != 0;
  return Theme::mix(theme.background, lane.kind == Kind::Steps ? theme.text : theme.accent,
                    (odd ? 0.17 : 0.1) * (lane.kind == Kind::Steps ? 1 : 2));
}

void Lanes::paintLabel(QPainter& painter, int lane, const Band& band, const QRectF& box) const {
  const QFontMetrics metrics = painter.fontMetrics();
  const int room = static_cast<int>(box.width()) - 4;
  if (room < metrics.averageCharWidth()) return;
  QString text = label(lane, band);
  if (metrics.horizontalAdvance(text) > room) {
    switch (lanes_[lane].kind) {
      case Kind::Steps: text = QString::number(band.subject); break;
      case Kind::Phases:
        text = std::array{"fwd", "bwd", "opt", "eval", "set-up", "after"}.at(band.subject);
        break;
      default:
        if (room < 6 * metrics.averageCharWidth()) return;
        text = metrics.elidedText(text, Qt::ElideRight, room);
    }
  }
  if (metrics.horizontalAdvance(text) <= room)
    painter.drawText(box, Qt::AlignCenter | Qt::TextSingleLine, text);
}

void Lanes::paint(QPainter& painter, const Theme& theme, const Projection& projection) const {
  const QRect& area = projection.area;
  for (int lane = 0; lane < count(); ++lane) {
    const auto& [kind, bands] = lanes_[lane];
    const int height = area.height() / count();
    const QRectF row(area.left(), area.top() + (lane * height), area.width(), height - 1);
    painter.setPen(theme.faintText);
    if (!bands.empty() && (lane == 0 || lanes_[lane - 1].kind != kind)) {
      painter.drawText(QRectF(0, row.top(), row.left() - 7, row.height()), Qt::AlignRight | Qt::AlignVCenter,
                       std::array{"Steps", "Phases", "Modules", "Scopes"}.at(static_cast<int>(kind)));
    }
    auto band = firstEndingFrom(bands, projection.axis.momentAt(projection.from));
    while (band != bands.end() && projection.leftOf(band->range.first) < row.right()) {
      const double left = projection.leftOf(band->range.first);
      const double right = std::max(projection.rightOf(band->range.last), left + 1);
      const QRectF box = QRectF(left, row.top(), right - left - (right - left > 4), row.height()) & row;
      const QColor fill = colorOf(lanes_[lane], *band, theme);
      painter.fillRect(box, fill);
      painter.setPen(Theme::textOn(fill));
      paintLabel(painter, lane, *band, box);
      // Bands narrower than a pixel are passed over, so the cost follows the width.
      band = std::max(std::next(band),
                      firstEndingFrom(bands, projection.axis.momentAt(projection.position(right))));
    }
  }
}

}  // namespace tidemark
