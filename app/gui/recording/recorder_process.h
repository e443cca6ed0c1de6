#pragma once

#include <QDateTime>
#include <QFileInfo>
#include <QTimer>

namespace tidemark {

/// A `tidemark attach` or `tidemark run` that the window started. It is a process of its own, so that
/// nothing that happens to the window reaches the trainer.
class RecorderProcess : public QObject {
  Q_OBJECT

 public:
  explicit RecorderProcess(QObject* parent = nullptr);
  ~RecorderProcess() override { detach(); }

  /// `arguments` follow the command's name and its output. Throws InputError.
  void start(const QString& command, const QStringList& arguments, const QString& output,
             const QString& folder = {});
  /// Ends the recording, and leaves the trainer running.
  void detach();
  bool isRecording() const { return process_ != 0; }
  /// The end of what the recorder and a launched trainer printed.
  QString output() const;

 Q_SIGNALS:
  /// Of several ranks, for the first.
  void fileAppeared(const QString& path);
  void endedWithoutFile(const QString& output);

 private:
  void check();
  QString logPath() const { return output_.absoluteFilePath() + ".log"; }

  QFileInfo output_;
  QDateTime started_;
  int process_ = 0;
  bool hasFile_ = false;
  QList<int> detached_;
  QTimer timer_;
};

}  // namespace tidemark
