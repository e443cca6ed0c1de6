#include "widgets/timeline/timeline_pane.h"

#include <QBoxLayout>
#include <QComboBox>

#include "widgets/common/qt_text.h"
#include "widgets/timeline/overview_strip.h"

namespace tidemark {

TimelinePane::TimelinePane(Session& session)
    : session_(session), viewport_(new Viewport(this)), readout_(plainLabel()), axis_(new QComboBox) {
  auto* timeline = new TimelineView(session, *viewport_);
  auto* colors = new QComboBox;
  colors->setObjectName("colors");
  colors->addItems({"Colour by site", "Colour by category"});
  axis_->setObjectName("axis");
  axis_->addItems({"Events", "Clock"});
  axis_->setToolTip("What the horizontal axis counts");
  readout_->setObjectName("readout");

  auto* options = new QHBoxLayout;
  options->setContentsMargins(8, 2, 4, 2);
  options->setSpacing(6);
  options->addWidget(readout_, 1);
  options->addWidget(colors);
  options->addWidget(axis_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(options);
  layout->addWidget(timeline, 1);
  layout->addWidget(new OverviewStrip(session, *viewport_, *timeline));
  setFocusProxy(timeline);

  connect(colors, &QComboBox::currentIndexChanged, timeline,
          [timeline](int index) { timeline->setColorByCategory(index == 1); });
  connect(axis_, &QComboBox::currentIndexChanged, this,
          [this](int index) { viewport_->setByClock(index == 1); });
  connect(&session, &Session::deviceChanged, this, [this] {
    const Device& device = session_.source().device;
    viewport_->reset(device, axis_->currentIndex() == 1);
    if (!device.has.clock) axis_->setCurrentIndex(0);
    axis_->setEnabled(device.has.clock);
  });
  connect(&session, &Session::revealRequested, this, [this](Range range) {
    if (range.first == range.last) return viewport_->bringIntoView(range.first);
    viewport_->show(range);
  });
  for (const auto signal : {&Session::viewChanged, &Session::summaryChanged, &Session::scopeChanged}) {
    connect(&session, signal, this, &TimelinePane::showCursor);
  }
}

void TimelinePane::showCursor() {
  const Source& source = session_.source();
  const Moment cursor = session_.cursor();
  QStringList where{source.device.has.history ? "Event " + countText(cursor) : "At the snapshot"};
  if (source.device.has.clock) where << qt(formatDuration(source.device.timeAt(cursor)));
  if (session_.summary()) where << qt(describeMoment(source, cursor));
  where.removeAll("");
  const Level level = session_.view()->levels().at(cursor);
  const QString reserved = source.device.has.reserved ? bytesText(level.reserved) : "unknown";
  readout_->setText(
      QString("%1:  %2 active · %3 allocated · %4 reserved")
          .arg(where.join(", "), bytesText(level.active), bytesText(level.allocated), reserved));
  readout_->setToolTip(
      QString("In bytes: %1 requested, %2 allocated, %3 active")
          .arg(countText(level.requested), countText(level.allocated), countText(level.active)));
}

}  // namespace tidemark
