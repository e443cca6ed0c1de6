#include "app/gui/workspace.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDockWidget>
#include <QScrollArea>
#include <QStyle>
#include <QTabWidget>
#include <QToolBar>

#include "core/output/text/finding_text.h"
#include "widgets/charts/timeline/timeline_pane.h"
#include "widgets/common/qt_text.h"
#include "widgets/details/details_panel.h"
#include "widgets/tabs/advice/changes_panel.h"
#include "widgets/tabs/advice/what_if_panel.h"
#include "widgets/tabs/allocations_panel.h"
#include "widgets/tabs/allocator/segments_panel.h"
#include "widgets/tabs/holders/holders_panel.h"
#include "widgets/tabs/leaks_panel.h"
#include "widgets/tabs/modules_panel.h"
#include "widgets/tabs/stacks_panel.h"
#include "widgets/tabs/statistics_panel.h"
#include "widgets/tabs/steps_panel.h"
#include "widgets/tabs/summary_panel.h"

namespace tidemark {

Workspace::Workspace(Session& session, const QList<QAction*>& open, QAction* exportReport)
    : session_(session),
      devices_(new QComboBox),
      filter_(new FilterEdit(session)),
      search_(new FilterEdit(session)),
      filterEffect_(plainLabel()),
      tabs_(new QTabWidget),
      compare_(new ComparePanel(session)),
      batch_(new BatchPanel(session)),
      files_(new FilesPanel),
      details_(new QDockWidget("Details")) {
  setWindowFlags(Qt::Widget);
  setContextMenuPolicy(Qt::NoContextMenu);
  addQueryBar(open, exportReport);
  auto* timeline = new TimelinePane(session);
  addTabs();
  filterEffect_->setObjectName("filterEffect");
  filterEffect_->setMargin(4);
  filterEffect_->setIndent(4);
  filterEffect_->setBackgroundRole(QPalette::Highlight);
  filterEffect_->setForegroundRole(QPalette::HighlightedText);
  filterEffect_->setAutoFillBackground(true);
  filterEffect_->hide();
  auto* center = new QWidget;
  auto* layout = new QVBoxLayout(center);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(filterEffect_);
  layout->addWidget(timeline, 1);
  setCentralWidget(center);
  setFocusProxy(timeline);
  // As a dock, the tabs pass beneath Details, and their tables have the whole width.
  auto* tabsDock = new QDockWidget;
  tabsDock->setObjectName("tabsDock");
  tabsDock->setTitleBarWidget(new QWidget);
  tabsDock->setFeatures(QDockWidget::NoDockWidgetFeatures);
  tabsDock->setWidget(tabs_);
  addDockWidget(Qt::BottomDockWidgetArea, tabsDock);
  // Until the first recording is open, only the query can be typed.
  for (QWidget* part : std::initializer_list<QWidget*>{center, tabs_}) {
    part->setEnabled(false);
    connect(&session, &Session::viewChanged, part, [part] { part->setEnabled(true); });
  }

  details_->setObjectName("details");
  details_->setWidget(new DetailsPanel(session));
  addDockWidget(Qt::RightDockWidgetArea, details_);
  resizeDocks({details_}, {23 * fontMetrics().height()}, Qt::Horizontal);
  addViewActions(timeline);

  connect(&session, &Session::sourceChanged, this, &Workspace::showDevices);
  connect(&session, &Session::deviceChanged, this, &Workspace::offerTabs);
  connect(&session, &Session::viewChanged, this, &Workspace::showFilterEffect);
  connect(&session, &Session::scopeChanged, this, &Workspace::showFilterEffect);
}

void Workspace::addQueryBar(const QList<QAction*>& open, QAction* exportReport) {
  QToolBar* bar = addToolBar("Query");
  bar->setObjectName("queryBar");
  bar->setMovable(false);
  bar->setIconSize({16, 16});
  bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  bar->layout()->setSpacing(6);
  bar->addActions(open);
  devices_->setObjectName("devices");
  devices_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  bar->addWidget(devices_);
  filter_->setObjectName("filter");
  filter_->setPlaceholderText(
      "Filter, such as  path:lab/  -fn:backward  size>1MiB  step:3  category:activations");
  bar->addWidget(filter_);
  auto* ownCode = new QCheckBox("My code");
  ownCode->setObjectName("myCode");
  ownCode->setChecked(session_.ownCodeOnly());
  ownCode->setToolTip("Fold stacks to your own frames. View > My code paths says which are yours.");
  bar->addWidget(ownCode);
  search_->setObjectName("search");
  search_->setPlaceholderText("Search: dims the rest");
  search_->setMaximumWidth(260);
  bar->addWidget(search_);
  exportReport->setIcon(style()->standardIcon(QStyle::SP_DialogSaveButton));
  bar->addAction(exportReport);

  connect(devices_, &QComboBox::activated, &session_, &Session::setDevice);
  connect(ownCode, &QCheckBox::toggled, &session_, &Session::setOwnCodeOnly);
  connect(filter_, &FilterEdit::filterChanged, &session_, &Session::setFilter);
  connect(search_, &FilterEdit::filterChanged, &session_, &Session::setSearch);
  for (const FilterEdit* edit : {filter_, search_}) {
    connect(edit, &FilterEdit::problemChanged, this, [this](const QString& problem) {
      filterProblem_ = problem;
      showFilterEffect();
    });
  }
}

void Workspace::addTabs() {
  auto* summary = new SummaryPanel(session_);
  auto* steps = new StepsPanel(session_);
  auto* advice = new QTabWidget;
  advice->setObjectName("adviceKinds");
  advice->setDocumentMode(true);
  advice->addTab(new ChangesPanel(session_), "Changes");
  advice->addTab(new WhatIfPanel(session_), "What if");
  advice->addTab(batch_, "Batch size");
  auto* statistics = new StatisticsPanel(session_);
  tabs_->setObjectName("tabs");
  tabs_->setDocumentMode(true);
  addTab(summary, "Summary", Need::Nothing);
  addTab(new StacksPanel(session_), "Stacks", Need::Allocations);
  addTab(new LeaksPanel(session_), "Leaks", Need::Allocations);
  addTab(new HoldersPanel(session_), "Holders", Need::Holders);
  addTab(steps, "Steps", Need::History);
  addTab(new ModulesPanel(session_), "Modules", Need::Modules);
  addTab(new AllocationsPanel(session_), "Allocations", Need::Allocations);
  addTab(new SegmentsPanel(session_), "Segments", Need::Segments);
  addTab(advice, "Advice", Need::History);
  addTab(compare_, "Compare", Need::Allocations);
  statisticsTab_ = addTab(statistics, "Statistics", Need::Nothing);
  tabs_->setTabVisible(statisticsTab_, false);
  tabs_->setTabVisible(tabs_->addTab(files_, "Files"), false);
  connect(statistics, &StatisticsPanel::snapshotRequested, this, &Workspace::fileRequested);
  connect(summary, &SummaryPanel::replayRequested, this, [this, advice] {
    advice->setCurrentIndex(1);
    showTab("Advice");
  });
  connect(steps, &StepsPanel::filterRequested, filter_, &FilterEdit::setTerm);
  connect(summary, &SummaryPanel::evidenceRequested, this, [this, advice](Finding::Topic topic) {
    switch (topic) {
      case Finding::Topic::Oom: return showTab("Segments");
      case Finding::Topic::Difference: return showTab("Steps");
      case Finding::Topic::Leak: return showTab("Leaks");
      case Finding::Topic::Advice: advice->setCurrentIndex(0); return showTab("Advice");
      case Finding::Topic::Peak: return showTab("Stacks");
    }
  });
}

int Workspace::addTab(QWidget* view, const QString& title, Need need) {
  return tabs_->addTab(new TabPage(session_, view, need), title);
}

void Workspace::focusTab(int index) {
  if (!tabs_->isTabVisible(index)) return;
  tabs_->setCurrentIndex(index);
  QList<QAbstractScrollArea*> areas = tabs_->currentWidget()->findChildren<QAbstractScrollArea*>();
  areas.removeIf(
      [](const QWidget* area) { return !area->isVisible() || area->focusPolicy() == Qt::NoFocus; });
  if (areas.isEmpty()) return tabs_->setFocus();
  QAbstractScrollArea* first =
      std::ranges::min(areas, {}, [this](const QWidget* area) { return area->mapTo(tabs_, QPoint()).y(); });
  const auto* scroller = qobject_cast<QScrollArea*>(first);
  (scroller ? scroller->widget() : first)->setFocus(Qt::TabFocusReason);
}

void Workspace::offerDetails(bool offered) {
  if (!offered && !details_->isHidden()) {
    detailsPutAway_ = true;
    details_->hide();
  } else if (offered && std::exchange(detailsPutAway_, false)) {
    details_->show();
  }
}

void Workspace::addViewActions(QWidget* timeline) {
  const auto add = [&](const QString& name, const QKeySequence& keys, const std::function<void()>& run) {
    viewActions_ << addAction(name, keys, this, run);
  };
  for (int i = 0; i < tabs_->count(); ++i) {
    add(tabs_->tabText(i), i < 10 ? QKeySequence(QString("Ctrl+%1").arg((i + 1) % 10)) : QKeySequence(),
        [this, i] { focusTab(i); });
  }
  add("Timeline", QKeySequence("Ctrl+T"), [timeline] { timeline->setFocus(); });
  add("Filter", QKeySequence("Ctrl+L"), [this] { filter_->setFocus(Qt::ShortcutFocusReason); });
  add("Search", QKeySequence::Find, [this] { search_->setFocus(Qt::ShortcutFocusReason); });
  add("Clear selection", Qt::Key_Escape, [this] {
    if (!session_.view()) return;
    session_.select({});
    session_.setRange(std::nullopt);
  });
  viewActions_ << timeline->actions();
  details_->toggleViewAction()->setShortcut(QKeySequence("Ctrl+D"));
  viewActions_ << details_->toggleViewAction();
}

void Workspace::showTab(const QString& name) {
  for (int i = 0; i < tabs_->count(); ++i) {
    if (tabs_->isTabVisible(i) && tabs_->tabText(i).compare(name, Qt::CaseInsensitive) == 0)
      tabs_->setCurrentIndex(i);
  }
}

int Workspace::tabsHeight() const {
  return isVisible() && !centralWidget()->isHidden() ? tabs_->parentWidget()->height() : tabsHeight_;
}

void Workspace::resizeTabs() {
  resizeDocks({static_cast<QDockWidget*>(tabs_->parentWidget())},
              {tabsHeight_ > 0 ? tabsHeight_ : height() * 39 / 100}, Qt::Vertical);
}

/// Only now is there room. Qt would leave the tabs as small as they were while the window was being built.
void Workspace::showEvent(QShowEvent* event) {
  if (!event->spontaneous()) resizeTabs();
}

bool Workspace::isTyping() const {
  return filter_->hasFocus() || search_->hasFocus();
}

void Workspace::setOverview(std::shared_ptr<const Overview> overview) {
  tabs_->setTabVisible(tabs_->indexOf(files_), overview != nullptr);
  files_->setOverview(std::move(overview));
}

void Workspace::showDevices() {
  // In place, so that an update does not disturb an open list.
  const std::vector<Device>& devices = session_.source().recording->devices;
  while (devices_->count() > std::ssize(devices)) devices_->removeItem(devices_->count() - 1);
  while (devices_->count() < std::ssize(devices)) devices_->addItem({});
  for (int i = 0; i < devices_->count(); ++i) devices_->setItemText(i, qt(devices[i].name()));
  devices_->setCurrentIndex(static_cast<int>(session_.deviceSlot()));
}

void Workspace::offerTabs() {
  const bool hasAllocations = session_.source().device.has.allocations;
  offerDetails(hasAllocations);
  if (centralWidget()->isHidden() == hasAllocations) {
    tabsHeight_ = tabsHeight();
    centralWidget()->setVisible(hasAllocations);
    if (hasAllocations) resizeTabs();
  }
  for (FilterEdit* edit : {filter_, search_}) edit->setEnabled(hasAllocations);
  const bool hasStatistics = !session_.source().recording->statistics.rows.empty();
  const bool appears = hasStatistics && !tabs_->isTabVisible(statisticsTab_);
  if (!hasStatistics && tabs_->currentIndex() == statisticsTab_) tabs_->setCurrentIndex(0);
  tabs_->setTabVisible(statisticsTab_, hasStatistics);
  if (appears && tabs_->currentIndex() == 0) tabs_->setCurrentIndex(statisticsTab_);
}

void Workspace::showFilterEffect() {
  hiddenJob_.cancel();
  const bool filtered = session_.view() && !session_.view()->filter.empty();
  filterEffect_->setVisible(filtered || !filterProblem_.isEmpty());
  const QString problem = filterProblem_.isEmpty() ? "" : "Not applied yet: " + filterProblem_ + ".  ";
  if (!filtered) return filterEffect_->setText(problem);
  hiddenJob_.start([view = session_.view(), cursor = session_.cursor()] { return view->hiddenAt(cursor); },
                   [this, problem](const Hidden& hidden) {
                     filterEffect_->setText(problem + qt(describeHidden(hidden, " at the cursor")) + ".");
                   });
}

}  // namespace tidemark
