#include "app/gui/recording/recorder_process.h"

#include <sys/wait.h>

#include <QDir>

#include "core/files/output_file.h"
#include "core/live/process/companion.h"
#include "core/live/process/signals.h"

namespace tidemark {
namespace {

std::string bytesOf(const QString& text) {
  return QFile::encodeName(text).toStdString();
}

}  // namespace

RecorderProcess::RecorderProcess(QObject* parent) : QObject(parent) {
  timer_.callOnTimeout(this, &RecorderProcess::check);
}

void RecorderProcess::start(const QString& command, const QStringList& arguments, const QString& output,
                            const QString& folder) {
  detach();
  output_ = QFileInfo(output);
  output_.absoluteDir().mkpath(".");
  std::vector<std::string> words{bytesOf(command), "-o", bytesOf(output_.absoluteFilePath())};
  for (const QString& argument : arguments) words.push_back(bytesOf(argument));
  started_ = QDateTime::currentDateTime();
  process_ = live::startCompanion(words, bytesOf(logPath()), bytesOf(folder));
  hasFile_ = false;
  timer_.start(20);
}

void RecorderProcess::detach() {
  if (process_ == 0) return;
  kill(process_, live::detachSignal());
  detached_ << std::exchange(process_, 0);
}

void RecorderProcess::check() {
  const auto hasEnded = [](int process) { return waitpid(process, nullptr, WNOHANG) != 0; };
  detached_.removeIf(hasEnded);
  if (process_ == 0 || hasFile_) timer_.setInterval(500);
  if (process_ == 0) return;
  const bool ended = hasEnded(process_);
  if (ended) process_ = 0;
  if (hasFile_) return;
  // A file of this name may be left from an earlier run.
  for (const QFileInfo& file : output_.absoluteDir().entryInfoList(QDir::Files, QDir::Name)) {
    const bool named = file.fileName() == output_.fileName() ||
                       file.fileName().startsWith(output_.completeBaseName() + ".rank");
    if (!named || !(ended ? file.lastModified() >= started_ : isBeingRecorded(bytesOf(file.filePath()))))
      continue;
    hasFile_ = true;
    Q_EMIT fileAppeared(file.absoluteFilePath());
    return;
  }
  if (ended) Q_EMIT endedWithoutFile(output());
}

QString RecorderProcess::output() const {
  constexpr qint64 kShown = qint64{64} * 1024;
  QFile log(logPath());
  if (!log.open(QFile::ReadOnly)) return {};
  log.seek(std::max<qint64>(0, log.size() - kShown));
  return QString::fromLocal8Bit(log.read(kShown)).trimmed();
}

}  // namespace tidemark
