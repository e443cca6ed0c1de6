#include "app/gui/main_window.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QDropEvent>
#include <QFileDialog>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QStyle>

#include "app/gui/key_list.h"
#include "app/gui/preferences.h"
#include "app/gui/recording/controls.h"
#include "core/base/errors.h"
#include "core/files/remote.h"
#include "resources/sample.h"
#include "widgets/common/qt_text.h"
#include "widgets/details/source_files.h"
#include "widgets/details/source_pane.h"

namespace tidemark {
namespace {

QString pathOf(const Location& origin) {
  return QFile::decodeName(QByteArray::fromStdString(origin.path));
}

Location originOf(const QString& path) {
  return {QFile::encodeName(path).toStdString()};
}

QString lastFolder() {
  return QFileInfo(preferences::recentFiles().value(0)).path();
}

QStringList droppedFiles(const QDropEvent& event) {
  QStringList paths;
  for (const QUrl& url : event.mimeData()->urls()) paths << url.toLocalFile();
  paths.removeAll("");
  return paths;
}

std::vector<std::string> toStrings(const QStringList& texts) {
  std::vector<std::string> strings;
  for (const QString& text : texts) strings.push_back(text.toStdString());
  return strings;
}

}  // namespace

MainWindow::MainWindow()
    : exporter_(session_, this),
      live_(new LiveBar(session_)),
#ifdef TIDEMARK_LIVE
      startActions_(addRecorderControls(*live_, session_)),
#endif
      startPage_(new StartPage(startActions_)),
      pages_(new QStackedWidget),
      problem_(plainLabel()),
      opening_(plainLabel()),
      progress_(new QProgressBar) {
  setWindowTitle("Tidemark");
  setAcceptDrops(true);
  auto* openAction = new QAction(style()->standardIcon(QStyle::SP_DialogOpenButton), "&Open…", this);
  openAction->setShortcut(QKeySequence::Open);
  workspace_ = new Workspace(session_, QList{openAction} + startActions_, exporter_.reportAction());
  pages_->addWidget(startPage_);
  pages_->addWidget(workspace_);
  problem_->setObjectName("problem");
  problem_->setWordWrap(true);
  problem_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  problem_->setStyleSheet("background: #c92a2a; color: white; padding: 8px");
  problem_->hide();
  auto* center = new QWidget;
  auto* layout = new QVBoxLayout(center);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(problem_);
  layout->addWidget(live_);
  layout->addWidget(pages_, 1);
  setCentralWidget(center);
  addFileMenu(openAction);
  addViewMenu();
  addHelpMenu();
  addStatusBar();
  connectComparison();

  connect(openAction, &QAction::triggered, this, &MainWindow::chooseFiles);
  connect(startPage_, &StartPage::openRequested, this, &MainWindow::chooseFiles);
  connect(startPage_, &StartPage::sampleRequested, this, [this] { open({.sample = true}); });
  connect(startPage_, &StartPage::fileChosen, this, &MainWindow::openFile);
  // A recording names it, and so must not name a host.
  connect(workspace_, &Workspace::fileRequested, this,
          [this](const QString& path) { openFile(QFileInfo(path).absoluteFilePath()); });
  connect(&live_->feed(), &LiveFeed::began, this, [this](const Session::Loader& loader) {
    session_.open(loader, std::exchange(liveDevice_, {}));
    beginOpening({live_->feed().path()});
    member_ = memberAt(requested_.path);
  });
  connect(&overviewFeed_, &OverviewFeed::updated, this, &MainWindow::updateOverview);
  connect(&session_, &Session::deviceChanged, this, [this] {
    setBundledSource(requested_.sample ? qt(sampleSource()) : QString());
    setSourceHost(qt(RemotePath::of(requested_.path).value_or(RemotePath()).host));
  });
  connect(&session_, &Session::opened, this, &MainWindow::showOpened);
  connect(&session_, &Session::failed, this, &MainWindow::showProblem);
  connect(&overviewJob_, &LatestJob::failed, &session_, &Session::failed);
  connect(&exporter_, &Exporter::started, this, &MainWindow::beginWaiting);
  connect(&session_, &Session::scopeChanged, problem_, &QWidget::hide);

  session_.setHints({toStrings(preferences::ownPaths())});
  startPage_->setRecentFiles(preferences::recentFiles());
  const QSize preferred(1440, 900);
  const bool offscreen = QGuiApplication::platformName() == "offscreen";
  const QSize fitting = preferred.boundedTo(screen()->availableSize() * 0.92);  // with room for the frame
  resize(offscreen ? preferred : fitting);
  if (!offscreen && fitting != preferred) setWindowState(Qt::WindowMaximized);
  preferences::restoreLayout(*this, *workspace_);
  workspace_->setTabsHeight(QSettings().value("layout/tabsHeight").toInt());
}

MainWindow::~MainWindow() {
  delete takeCentralWidget();  // its views refer to the session, which would otherwise go first
}

void MainWindow::addFileMenu(QAction* openAction) {
  QMenu* menu = menuBar()->addMenu("&File");
  menu->addAction(openAction);
  menu->addAction("Open &folder…", QKeySequence("Ctrl+Shift+O"), this, [this] {
    const QString path = QFileDialog::getExistingDirectory(this, "Open a folder of recordings", lastFolder());
    if (!path.isEmpty()) openFile(path);
  });
  menu->addAction("Open on a &host…", this, [this] {
    const QString path = QInputDialog::getText(
        this, "Open on a host", "A file or a folder, through your ssh. For example, gpu7:runs/job.tidemark");
    if (!path.isEmpty()) openFile(path);
  });
  QMenu* recent = menu->addMenu("Open &recent");
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : preferences::recentFiles()) {
      recent->addAction(QString(path).replace("&", "&&"), this, [this, path] { openFile(path); });
    }
  });
  menu->addAction("Re&load", QKeySequence::Refresh, this, &MainWindow::reload);
  menu->addAction("Read all &steps", this, [this] {
    shown_.allSteps = true;
    if (!shown_.empty() && shown_.path != "-") open(shown_);
  });
  menu->addSeparator();
  menu->addActions(startActions_);
  menu->addSeparator();
  exporter_.addActionsTo(*menu);
  menu->addSeparator();
  menu->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::addViewMenu() {
  QMenu* menu = menuBar()->addMenu("&View");
  menu->addActions(workspace_->viewActions());
  menu->addSeparator();
  menu->addAction("&My code paths…", this, &MainWindow::askForOwnPaths);
  menu->addAction("&Card size…", this, &MainWindow::askForCapacity);
  menu->addAction("&Editor…", this, [this] { askForEditor(this); });
  QMenu* themes = menu->addMenu("&Theme");
  auto* group = new QActionGroup(this);
  using preferences::Appearance;
  for (const auto& [name, appearance] : {std::pair("&System", Appearance::System),
                                         {"&Light", Appearance::Light},
                                         {"&Dark", Appearance::Dark}}) {
    QAction* action =
        themes->addAction(name, this, [chosen = appearance] { preferences::setAppearance(chosen); });
    action->setCheckable(true);
    action->setChecked(appearance == preferences::appearance());
    group->addAction(action);
  }
}

void MainWindow::addHelpMenu() {
  QMenu* menu = menuBar()->addMenu("&Help");
  menu->addAction("Open the &sample", this, [this] { open({.sample = true}); })->setObjectName("openSample");
  menu->addAction("How to &record", this, [this] {
    QMessageBox::information(this, "How to record a snapshot",
                             "<pre>" + recordingRecipe().toHtmlEscaped() + "</pre>");
  });
  menu->addAction("&Keys", Qt::Key_Question, this, [this] { showKeys(this); });
}

void MainWindow::addStatusBar() {
  auto* cancel = new QPushButton("Cancel");
  cancel->setObjectName("cancel");
  progress_->setMaximumWidth(300);
  statusBar()->addWidget(opening_, 1);
  statusBar()->addPermanentWidget(progress_);
  statusBar()->addPermanentWidget(cancel);
  statusBar()->hide();
  connect(cancel, &QPushButton::clicked, this, [this] {
    session_.cancelOpening();
    overviewJob_.cancel();
    exporter_.cancel();
    endWaiting();
  });
  progressTimer_.setInterval(150);  // most files are open before the first tick, so nothing flashes
  connect(&progressTimer_, &QTimer::timeout, this, &MainWindow::showProgress);
}

void MainWindow::connectComparison() {
  connect(&workspace_->comparePanel(), &ComparePanel::baselineRequested, this, [this] {
    const QString path = QFileDialog::getOpenFileName(this, "Compare with", lastFolder());
    if (!path.isEmpty()) compareWith(originOf(path));
  });
  connect(&workspace_->batchPanel(), &BatchPanel::otherRequested, this, [this] {
    const QString path =
        QFileDialog::getOpenFileName(this, "The same job at another batch size", lastFolder());
    if (path.isEmpty()) return;
    const Location other = originOf(path);
    workspace_->batchPanel().setOther(qt(other.title()),
                                      [other](Progress& progress) { return other.open(progress); });
  });
  connect(&workspace_->filesPanel(), &FilesPanel::openRequested, this,
          [this](std::size_t index) { openMember(index); });
  connect(&workspace_->filesPanel(), &FilesPanel::compareRequested, this, [this](std::size_t index) {
    compareWith({overview_->members[index].path});
    workspace_->showTab("Compare");
  });
}

void MainWindow::chooseFiles() {
  const QStringList paths = QFileDialog::getOpenFileNames(this, "Open recordings", lastFolder());
  if (!paths.isEmpty()) openPaths(paths);
}

void MainWindow::openPaths(const QStringList& paths) {
  if (paths.size() == 1 && !QFileInfo(paths.front()).isDir()) return open(originOf(paths.front()));
  std::vector<std::filesystem::path> several;
  for (const QString& path : paths) several.emplace_back(originOf(path).path);
  openSeveral(several, {.hints = session_.hints()}, {});
}

void MainWindow::openSeveral(const std::vector<std::filesystem::path>& paths, const Query& query,
                             const QString& tab) {
  live_->leave();
  overviewFeed_.stop();
  session_.cancelOpening();
  const auto progress = std::make_shared<Progress>();
  const OverviewFeed::Reader reader = OverviewFeed::readerOf(paths, query);
  overviewJob_.start([reader, progress] { return reader(*progress); },
                     [this, paths, tab, query, reader](const std::shared_ptr<const Overview>& overview) {
                       overviewFeed_.follow(*overview, reader);
                       several_ = paths;
                       overview_ = overview;
                       workspace_->setOverview(overview);
                       workspace_->showTab("Files");
                       workspace_->showTab(tab);
                       // Two files are before and after, as for `tidemark diff`.
                       const bool isPair = paths.size() == 2 && overview->members.size() == 2;
                       const std::size_t member =
                           isPair ? overview->members.front().path != paths.back() : overview->focus();
                       openMember(member, query.device);
                       const auto baseline = isPair ? 1 - member : overview->baselineOf(member);
                       if (baseline) compareWith({overview->members[*baseline].path});
                     },
                     progress);
  beginWaiting("Reading the files…");
}

void MainWindow::openMember(std::size_t index, const std::string& device) {
  const Member& member = overview_->members[index];
  const Location origin{member.path};
  live_->leave();
  if (LiveFeed::mayGrow(origin.path)) {
    liveDevice_ = device;
    return live_->feed().follow(origin.path);
  }
  // The ranks in a file of counters are its devices.
  session_.open([origin](Progress& progress) { return origin.open(progress); },
                member.has.allocations ? device : std::to_string(*member.tags.rank));
  beginOpening(origin);
  member_ = index;
}

std::optional<std::size_t> MainWindow::memberAt(const std::filesystem::path& path) const {
  if (!overview_) return std::nullopt;
  const auto member = std::ranges::find(overview_->members, path, &Member::path);
  return member == overview_->members.end() ? std::nullopt
                                            : std::optional<std::size_t>(member - overview_->members.begin());
}

void MainWindow::updateOverview(const std::shared_ptr<const Overview>& overview) {
  overview_ = overview;
  if (member_) member_ = memberAt(requested_.path);
  workspace_->filesPanel().updateOverview(overview, member_);
  exporter_.setOrigin(shown_, member_ ? overview_ : nullptr, member_.value_or(0));
}

void MainWindow::compareWith(const Location& origin) {
  workspace_->comparePanel().setBaseline(qt(origin.title()),
                                         [origin](Progress& progress) { return origin.open(progress); });
}

void MainWindow::reload() {
  if (live_->isVisible()) return;
  if (several_.size() == 1 && !recordingsWithin(several_.front()).empty()) return open({several_.front()});
  if (!several_.empty()) return openSeveral(several_, {.hints = session_.hints()}, {});
  if (!shown_.empty() && shown_.path != "-") open(shown_);
}

void MainWindow::open(const Location& origin) {
  live_->leave();
  if (LiveFeed::mayGrow(origin.path)) return live_->feed().follow(origin.path);
  session_.open(orAsFolder([origin](Progress& progress) { return origin.open(progress); }, origin,
                           {.hints = session_.hints()}));
  beginOpening(origin);
}

Session::Loader MainWindow::orAsFolder(Session::Loader loader, const Location& origin, const Query& query) {
  return
      [loader = std::move(loader), path = origin.path, query, window = QPointer(this)](Progress& progress) {
        try {
          return loader(progress);
        } catch (const HoldsSeveral&) {
          if (!progress.cancelled()) {
            QMetaObject::invokeMethod(qApp, [=] {
              if (window) window->openSeveral({path}, query, {});
            });
          }
          progress.cancel();
          throw Cancelled();
        }
      };
}

void MainWindow::start(const Arguments& arguments, Session::Loader loader,
                       const std::shared_ptr<Progress>& progress) {
  Hints hints = arguments.hints;
  hints.ownPaths.insert(hints.ownPaths.begin(), session_.hints().ownPaths.begin(),
                        session_.hints().ownPaths.end());
  session_.setHints(hints);
  workspace_->setFilterText(qt(arguments.filter.text()));
  workspace_->showTab(qt(arguments.tab));
  if (!arguments.several.empty())
    openSeveral(arguments.several, {arguments.device, arguments.filter, hints}, qt(arguments.tab));
  if (arguments.origin.empty()) return;
  if (!loader) {
    liveDevice_ = arguments.device;
    return live_->feed().follow(arguments.origin.path);
  }
  session_.open(orAsFolder(std::move(loader), arguments.origin, {arguments.device, arguments.filter, hints}),
                arguments.device, progress);
  beginOpening(arguments.origin);
}

void MainWindow::beginOpening(const Location& origin) {
  overviewJob_.cancel();
  requested_ = origin;
  member_.reset();
  beginWaiting("Opening " + qt(origin.title()) + "…");
}

void MainWindow::beginWaiting(const QString& text) {
  problem_->hide();
  opening_->setText(text);
  // Keys that are typed meanwhile are meant for the recording, not for the start page's buttons.
  if (pages_->currentWidget() == startPage_) {
    pages_->setCurrentWidget(workspace_);
    setFocus();
  }
  progressTimer_.start();
}

void MainWindow::showProgress() {
  const Progress* progress = session_.opening();
  if (!progress) progress = overviewJob_.progress();
  if (!progress) progress = exporter_.progress();
  statusBar()->setVisible(progress != nullptr);
  if (!progress) return progressTimer_.stop();
  // A pipe has no size, so its bar only shows that something is going on.
  progress_->setMaximum(progress->fraction() > 0 ? 100 : 0);
  progress_->setValue(static_cast<int>(progress->fraction() * 100));
}

void MainWindow::showOpened() {
  shown_ = requested_;
  setWindowTitle(qt(shown_.title()) + " — Tidemark");
  if (!member_) {
    overviewFeed_.stop();
    several_.clear();
    overview_.reset();
    workspace_->setOverview(nullptr);
  }
  workspace_->filesPanel().setOpenMember(member_);
  exporter_.setOrigin(shown_, member_ ? overview_ : nullptr, member_.value_or(0));
  if (const QFileInfo file(pathOf(several_.size() == 1 ? Location{several_.front()} : shown_));
      file.isFile() || file.isDir())
    preferences::addRecentFile(file.absoluteFilePath());
  showProgress();
  pages_->setCurrentWidget(workspace_);
  if (!workspace_->isTyping()) workspace_->setFocus();
}

void MainWindow::endWaiting() {
  showProgress();
  if (!session_.view()) pages_->setCurrentWidget(startPage_);
}

void MainWindow::showProblem(const QString& message) {
  endWaiting();
  problem_->setText(message);
  problem_->show();
}

void MainWindow::askForOwnPaths() {
  QStringList paths;
  for (const std::string& path : session_.hints().ownPaths) paths << qt(path);
  bool accepted = false;
  paths =
      QInputDialog::getMultiLineText(
          this, "My code paths",
          "Your code is all but installed packages, the standard library and generated files.\n"
          "Add substrings or globs, one to a line, such as transformers/. Start one with - to take it away.",
          paths.join('\n'), &accepted)
          .split('\n', Qt::SkipEmptyParts);
  if (!accepted) return;
  preferences::setOwnPaths(paths);
  session_.setHints({toStrings(paths), session_.hints().capacity});
}

void MainWindow::askForCapacity() {
  const QString size = QInputDialog::getText(
      this, "Card size", "Snapshots do not say how much memory the card has. Size, such as 80GiB:");
  if (size.isEmpty()) return;
  try {
    session_.setHints({session_.hints().ownPaths, parseBytes(size.toStdString())});
  } catch (const InputError& error) {
    showProblem(error.what());
  }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  event->setAccepted(!droppedFiles(*event).isEmpty());
}

void MainWindow::dropEvent(QDropEvent* event) {
  openPaths(droppedFiles(*event));
}

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
  workspace_->offerDetails(true);
  preferences::saveLayout(*this, *workspace_);
  QSettings().setValue("layout/tabsHeight", workspace_->tabsHeight());
  live_->leave();
}

}  // namespace tidemark
