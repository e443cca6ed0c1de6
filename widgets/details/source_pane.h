#pragma once

#include <QWidget>

#include "widgets/common/latest_job.h"

class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace tidemark {

/// The source around a line, with ways to find the file and to edit it.
class SourcePane : public QWidget {
  Q_OBJECT

 public:
  SourcePane();

  /// `file` as the recording has it; empty shows nothing.
  void showLine(const QString& file, int line);

 private:
  void read();
  void showLines(const QStringList& lines);
  void locate();
  void fetch();
  void edit();

  QPlainTextEdit* text_;
  QPushButton* locate_;
  QPushButton* fetch_;
  QPushButton* edit_;
  LatestJob job_;
  QString file_;
  int line_ = 0;
};

/// Asks for the editor's command line; false if the user gave none.
bool askForEditor(QWidget* parent);

}  // namespace tidemark
