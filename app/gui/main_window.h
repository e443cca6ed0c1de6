#pragma once

#include <QMainWindow>
#include <QTimer>

#include "app/arguments.h"
#include "app/gui/exporter.h"
#include "app/gui/live/live_bar.h"
#include "app/gui/live/overview_feed.h"
#include "app/gui/start_page.h"
#include "app/gui/workspace.h"

class QProgressBar;
class QStackedWidget;

namespace tidemark {

/// Menus, opening files, and the choice between the start page and the workspace.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow();
  ~MainWindow() override;

  void open(const Location& origin);
  /// One file, or else an overview of them all, and the one to look at first.
  void openPaths(const QStringList& paths);
  /// Makes it the baseline of the Compare tab.
  void compareWith(const Location& origin);
  /// Opens what the command line named, with `loader`, which may have started already; with none, follows it.
  void start(const Arguments& arguments, Session::Loader loader, const std::shared_ptr<Progress>& progress);

  Session& session() { return session_; }
  Workspace& workspace() { return *workspace_; }
  LiveBar& live() { return *live_; }
  Exporter& exporter() { return exporter_; }

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

 private:
  void addFileMenu(QAction* openAction);
  void addViewMenu();
  void addHelpMenu();
  void addStatusBar();
  void connectComparison();
  void chooseFiles();
  void openFile(const QString& path) { openPaths({path}); }
  void openSeveral(const std::vector<std::filesystem::path>& paths, const Query& query, const QString& tab);
  void openMember(std::size_t index, const std::string& device = {});
  void updateOverview(const std::shared_ptr<const Overview>& overview);
  std::optional<std::size_t> memberAt(const std::filesystem::path& path) const;
  void reload();
  /// If the file turns out to hold several recordings, they are opened as a folder is.
  Session::Loader orAsFolder(Session::Loader loader, const Location& origin, const Query& query);
  void beginOpening(const Location& origin);
  void beginWaiting(const QString& text);
  void showOpened();
  void showProblem(const QString& message);
  /// After a failure or a cancellation.
  void endWaiting();
  void showProgress();
  void askForOwnPaths();
  void askForCapacity();

  Session session_;
  Exporter exporter_;
  LatestJob overviewJob_;
  OverviewFeed overviewFeed_;
  LiveBar* live_;
  /// Attach and Launch, where this system can record.
  QList<QAction*> startActions_;
  StartPage* startPage_;
  Workspace* workspace_;
  QStackedWidget* pages_;
  QLabel* problem_;
  QLabel* opening_;
  QProgressBar* progress_;
  QTimer progressTimer_;
  Location requested_;
  Location shown_;
  std::string liveDevice_;
  /// What was opened, if it was a folder or several files.
  std::vector<std::filesystem::path> several_;
  std::shared_ptr<const Overview> overview_;
  /// Of `requested_`, if it is one of those.
  std::optional<std::size_t> member_;
};

}  // namespace tidemark
