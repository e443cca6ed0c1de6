#include "widgets/charts/timeline/timeline_pane.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QStyle>
#include <QToolButton>

#include "core/output/text/finding_text.h"
#include "widgets/charts/timeline/overview_strip.h"
#include "widgets/charts/timeline/track_strip.h"
#include "widgets/common/color_key.h"

namespace tidemark {

TimelinePane::TimelinePane(Session& session)
    : session_(session),
      viewport_(new Viewport(this)),
      readout_(plainLabel()),
      colors_(new QComboBox),
      axis_(new QComboBox),
      legend_(new QLabel) {
  auto* timeline = new TimelineView(session, *viewport_);
  colors_->setObjectName("colors");
  colors_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  colors_->addItems({"Colour by site", "Colour by category"});
  legend_->setObjectName("legend");
  legend_->setMinimumWidth(1);
  legend_->setIndent(8);
  legend_->setTextFormat(Qt::RichText);
  legend_->setWordWrap(true);
  legend_->setFocusPolicy(Qt::NoFocus);
  legend_->setBackgroundRole(QPalette::Base);
  legend_->setAutoFillBackground(true);
  auto* tracks = new TrackStrip(session, *viewport_, *timeline);
  addZoomActions();
  QAction* lanes = addAction("Lanes", QKeySequence("Ctrl+K"));
  lanes->setObjectName("showLanes");
  lanes->setToolTip("Show phases, modules, scopes and the process's memory (Ctrl+K)");
  lanes->setCheckable(true);
  lanes->setChecked(true);
  connect(lanes, &QAction::toggled, this, [timeline, tracks](bool shown) {
    timeline->setFolded(!shown);
    tracks->setFolded(!shown);
  });
  axis_->setObjectName("axis");
  axis_->addItems({"Events", "Clock"});
  axis_->setToolTip("What the horizontal axis counts");
  readout_->setObjectName("readout");

  auto* options = new QHBoxLayout;
  options->setContentsMargins(8, 2, 4, 2);
  options->setSpacing(6);
  options->addWidget(readout_, 1);
  for (QAction* action : actions()) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    options->addWidget(button);
  }
  options->addWidget(colors_);
  options->addWidget(axis_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(options);
  layout->addWidget(timeline, 1);
  layout->addWidget(legend_);
  layout->addWidget(tracks);
  layout->addWidget(new OverviewStrip(session, *viewport_, *timeline));
  setFocusProxy(timeline);

  connect(colors_, &QComboBox::currentIndexChanged, this, [this, timeline](int index) {
    timeline->setColorBy(static_cast<ColorBy>(index));
    showLegend();
  });
  connect(axis_, &QComboBox::currentIndexChanged, this,
          [this](int index) { viewport_->setByClock(index == 1); });
  connect(&session, &Session::deviceChanged, this, [this] {
    const Device& device = session_.source().device;
    viewport_->reset(device, axis_->currentIndex() == 1);
    // By events, the gaps of a long run would have no width.
    if (!device.gaps.empty()) axis_->setCurrentIndex(1);
  });
  connect(&session, &Session::deviceContinued, this, [this](const Continuation& continuation, bool atEnd) {
    viewport_->continueWith(session_.source().device, continuation, atEnd);
  });
  connect(legend_, &QLabel::linkActivated, this, &TimelinePane::selectEntry);
  connect(&session, &Session::sourceChanged, this, &TimelinePane::offerOptions);
  connect(&session, &Session::revealRequested, this, [this](Range range) {
    if (range.first == range.last) return viewport_->bringIntoView(range.first);
    viewport_->show(range);
  });
  for (const auto signal : {&Session::viewChanged, &Session::summaryChanged, &Session::scopeChanged}) {
    connect(&session, signal, this, &TimelinePane::showCursor);
  }
}

void TimelinePane::offerOptions() {
  const Source& source = session_.source();
  setVisible(source.device.has.allocations);
  if (!source.device.has.clock) axis_->setCurrentIndex(0);
  axis_->setEnabled(source.device.has.clock);
  constexpr int kByModule = static_cast<int>(ColorBy::Module);
  if (source.recording->modules.size() == 1) {
    if (colors_->currentIndex() == kByModule) colors_->setCurrentIndex(0);
    colors_->removeItem(kByModule);
  } else if (colors_->count() == kByModule) {
    colors_->addItem("Colour by module");
  }
  showLegend();
}

void TimelinePane::addZoomActions() {
  QAction* back = addAction(style()->standardIcon(QStyle::SP_ArrowBack), "Previous zoom", QKeySequence::Back,
                            viewport_, &Viewport::goBack);
  QAction* forward = addAction(style()->standardIcon(QStyle::SP_ArrowForward), "Next zoom",
                               QKeySequence::Forward, viewport_, &Viewport::goForward);
  const auto offer = [this, back, forward] {
    back->setEnabled(viewport_->canGoBack());
    forward->setEnabled(viewport_->canGoForward());
  };
  offer();
  connect(viewport_, &Viewport::changed, this, offer);
}

void TimelinePane::showLegend() {
  if (!session_.view()) return;
  const Source& source = session_.source();
  const Theme theme(palette());
  QStringList entries;
  const auto add = [&](std::uint32_t key, const QColor& color, std::string_view name) {
    entries << QString("<a href='%1' style='color:%2; text-decoration:none'>%3</a>")
                   .arg(QString::number(key), theme.faintText.name(), colorKey(color, name));
  };
  const auto colorBy = static_cast<ColorBy>(colors_->currentIndex());
  if (colorBy == ColorBy::Site) {
    for (const FrameId line : source.mainLines().largest)
      add(line, theme.site(source, line), baseName(source.sites.location(line)).substr(0, 40));
  } else if (colorBy == ColorBy::Category) {
    for (std::uint32_t i = 0; i < kCategoryKeys.size(); ++i)
      add(i, theme.category(static_cast<Category>(i)), nameOf(static_cast<Category>(i)));
  }
  legend_->setText(entries.join(" &nbsp; "));
  legend_->setHidden(entries.isEmpty());
}

void TimelinePane::selectEntry(const QString& key) {
  const Source& source = session_.source();
  if (static_cast<ColorBy>(colors_->currentIndex()) == ColorBy::Site)
    return session_.select(Selection::ofMainLine(source, FrameId(key.toUInt())));
  if (session_.summary()) session_.select(Selection::ofCategory(source, static_cast<Category>(key.toInt())));
}

void TimelinePane::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) showLegend();
}

void TimelinePane::showCursor() {
  if (!session_.view()) return;
  const Source& source = session_.source();
  const Moment cursor = session_.cursor();
  QStringList where{source.device.has.history ? "Event " + countText(cursor) : "At the snapshot"};
  if (source.device.has.clock) where << qt(formatDuration(source.device.timeAt(cursor)));
  if (session_.summary()) where << qt(describeMoment(source, cursor));
  where.removeAll("");
  const Level level = session_.view()->levels().at(cursor);
  const Coverage& has = source.device.has;
  QStringList counters;
  if (has.active) counters << bytesText(level.active) + " active";
  if (has.allocated) counters << bytesText(level.allocated) + " allocated";
  if (counters.isEmpty()) counters << bytesText(level.requested) + " requested";
  if (has.reserved) counters << bytesText(level.reserved) + " reserved";
  readout_->setText(where.join(", ") + ":  " + counters.join(" · "));
  readout_->setToolTip(
      QString("In bytes: %1 requested, %2 allocated, %3 active")
          .arg(countText(level.requested), countText(level.allocated), countText(level.active)));
}

}  // namespace tidemark
