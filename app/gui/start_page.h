#pragma once

#include <QWidget>

class QLabel;
class QListWidget;

namespace tidemark {

/// What the window shows while no recording is open.
class StartPage : public QWidget {
  Q_OBJECT

 public:
  /// `record` are the ways to record a trainer from here.
  explicit StartPage(const QList<QAction*>& record);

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
