#pragma once

#include <QWidget>

class QLabel;
class QListWidget;

namespace tidemark {

/// What the window shows while no recording is open.
class StartPage : public QWidget {
  Q_OBJECT

 public:
  StartPage();

  void setRecentFiles(const QStringList& paths);

 Q_SIGNALS:
  void openRequested();
  void sampleRequested();
  void fileChosen(const QString& path);

 private:
  QLabel* recentTitle_;
  QListWidget* recent_;
};

/// How to record a snapshot, in Python.
QString recordingRecipe();

}  // namespace tidemark
