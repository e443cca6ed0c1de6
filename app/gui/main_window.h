#pragma once

#include <QFile>
#include <QMainWindow>
#include <QTimer>

#include "app/arguments.h"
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

  void open(const Origin& origin);
  /// Opens what the command line named, with `loader`, which may have started already.
  void start(const Arguments& arguments, Session::Loader loader, const std::shared_ptr<Progress>& progress);

  Session& session() { return session_; }
  Workspace& workspace() { return *workspace_; }

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

 private:
  void addFileMenu(QAction* openAction);
  void addViewMenu();
  void addHelpMenu();
  void addStatusBar();
  void chooseFile();
  void openFile(const QString& path) { open({QFile::encodeName(path).toStdString()}); }
  void beginOpening(const Origin& origin);
  void showOpened();
  void showProblem(const QString& message);
  void showProgress();
  void askForOwnPaths();
  void askForCapacity();

  Session session_;
  StartPage* startPage_;
  Workspace* workspace_;
  QStackedWidget* pages_;
  QLabel* problem_;
  QLabel* opening_;
  QProgressBar* progress_;
  QTimer progressTimer_;
  Origin requested_;
  Origin shown_;
};

}  // namespace tidemark
