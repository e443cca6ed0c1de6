#include "widgets/details/source_files.h"

#include <QFileInfo>
#include <QProcess>
#include <QSettings>
#include <QStandardPaths>

#include <mutex>

#include "core/files/remote.h"

namespace tidemark {
namespace {

constexpr qint64 kLargestSource = 4 << 20;

std::mutex bundleMutex;
QString bundle;
QString host;
QHash<QString, QStringList> fetched;

QStringList bundledLines(const QString& recorded) {
  const std::scoped_lock lock(bundleMutex);
  const QString text = bundle.section("==> " + recorded + "\n", 1).section("==> ", 0, 0);
  return text.isEmpty() ? QStringList() : text.split('\n');
}

QString withSlashes(QString path) {
  return path.replace('\\', '/');
}

}  // namespace

QString findSourceFile(const QString& recorded) {
  const QString path = withSlashes(recorded);
  const QVariantMap mappings = QSettings().value("sourceMappings").toMap();
  QStringList candidates{path};
  // Keys are in order, so a longer prefix comes later and ends up first.
  for (const auto& [from, to] : mappings.asKeyValueRange()) {
    if (path.startsWith(from)) candidates.prepend(to.toString() + path.mid(from.size()));
  }
  for (const QString& candidate : candidates) {
    // Not a pipe or a device, nor a file under /proc, which says that it is empty.
    const QFileInfo file(candidate);
    if (file.isFile() && file.size() > 0 && file.isNativePath()) return file.absoluteFilePath();
  }
  return {};
}

void setSourceHost(const QString& name) {
  const std::scoped_lock lock(bundleMutex);
  if (std::exchange(host, name) != name) fetched.clear();
}

QString sourceHost() {
  const std::scoped_lock lock(bundleMutex);
  return host;
}

void fetchSourceFile(const QString& recorded, Progress& progress) {
  const std::string text = outputOf(sourceHost().toStdString(),
                                    "cat -- " + shellWord(recorded.toStdString()) + " </dev/null", progress);
  const std::scoped_lock lock(bundleMutex);
  fetched[recorded] = QString::fromStdString(text).split('\n');
}

QStringList readSourceLines(const QString& recorded) {
  if (const std::scoped_lock lock(bundleMutex); fetched.contains(recorded)) return fetched[recorded];
  QFile file(findSourceFile(recorded));
  if (file.fileName().isEmpty()) return bundledLines(recorded);
  if (file.size() > kLargestSource || !file.open(QIODevice::ReadOnly | QIODevice::Text)) return {};
  return QString::fromUtf8(file.read(kLargestSource)).split('\n');
}

void setBundledSource(const QString& files) {
  const std::scoped_lock lock(bundleMutex);
  bundle = files;
}

void rememberSourceFile(const QString& recorded, const QString& local) {
  QStringList from = withSlashes(recorded).split('/');
  QStringList to = local.split('/');
  const bool sameName = from.last() == to.last();
  while (!from.isEmpty() && to.size() > 1 && from.last() == to.last()) {
    from.removeLast();
    to.removeLast();
  }
  const auto prefix = [&](const QStringList& parts) {
    return parts.join('/') + (sameName && !parts.isEmpty() ? "/" : "");
  };
  QSettings settings;
  QVariantMap mappings = settings.value("sourceMappings").toMap();
  mappings[prefix(from)] = prefix(to);
  settings.setValue("sourceMappings", mappings);
}

QString editorCommand() {
  if (QString chosen = QSettings().value("editor").toString(); !chosen.isEmpty()) return chosen;
  for (const QString command : {"code --goto {file}:{line}", "cursor --goto {file}:{line}",
                                "zed {file}:{line}", "pycharm --line {line} {file}", "subl {file}:{line}",
                                "kate --line {line} {file}", "gedit +{line} {file}", "gvim +{line} {file}"}) {
    if (!QStandardPaths::findExecutable(command.section(' ', 0, 0)).isEmpty()) return command;
  }
  return {};
}

void setEditorCommand(const QString& command) {
  QSettings().setValue("editor", command);
}

bool openInEditor(const QString& file, int line) {
  QStringList arguments = QProcess::splitCommand(editorCommand());
  if (arguments.isEmpty()) return false;
  const QString program = arguments.takeFirst();
  if (!arguments.join(' ').contains("{file}")) arguments << "{file}";
  arguments.replaceInStrings("{line}", QString::number(line));
  arguments.replaceInStrings("{file}", file);
  return QProcess::startDetached(program, arguments);
}

}  // namespace tidemark
