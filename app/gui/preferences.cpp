#include "app/gui/preferences.h"

#include <QApplication>
#include <QMainWindow>
#include <QSettings>
#include <QSplitter>

#include "resources/icon.h"
#include "widgets/common/style.h"
#include "widgets/common/theme.h"

namespace tidemark::preferences {
namespace {

void apply(Appearance appearance) {
  // Native styles ignore parts of a palette.
  QApplication::setStyle(appearance == Appearance::System ? new Style : new Style("Fusion"));
  if (appearance == Appearance::System) return QApplication::setPalette(QPalette());
  QApplication::setPalette(appearance == Appearance::Dark ? darkPalette() : lightPalette());
}

}  // namespace

void initialize() {
  QApplication::setOrganizationName("tidemark");
  QApplication::setApplicationName("tidemark");
  QApplication::setWindowIcon(QPixmap::fromImage(QImage::fromData(QByteArrayView(applicationIcon()), "PNG")));
  apply(appearance());
}

Appearance appearance() {
  return static_cast<Appearance>(std::clamp(QSettings().value("appearance").toInt(), 0, 2));
}

void setAppearance(Appearance appearance) {
  QSettings().setValue("appearance", static_cast<int>(appearance));
  apply(appearance);
}

QStringList recentFiles() {
  return QSettings().value("recentFiles").toStringList();
}

void addRecentFile(const QString& path) {
  constexpr int kRemembered = 10;
  QStringList paths = recentFiles();
  paths.removeAll(path);
  paths.prepend(path);
  QSettings().setValue("recentFiles", paths.mid(0, kRemembered));
}

QStringList ownPaths() {
  return QSettings().value("ownPaths").toStringList();
}

void setOwnPaths(const QStringList& paths) {
  QSettings().setValue("ownPaths", paths);
}

void saveLayout(const QMainWindow& window, const QMainWindow& workspace) {
  QSettings settings;
  settings.beginGroup("layout");
  settings.setValue("geometry", window.saveGeometry());
  settings.setValue("panes", workspace.saveState());
  for (const QSplitter* splitter : window.findChildren<QSplitter*>()) {
    if (!splitter->objectName().isEmpty()) settings.setValue(splitter->objectName(), splitter->saveState());
  }
}

void restoreLayout(QMainWindow& window, QMainWindow& workspace) {
  QSettings settings;
  settings.beginGroup("layout");
  window.restoreGeometry(settings.value("geometry").toByteArray());
  workspace.restoreState(settings.value("panes").toByteArray());
  for (QSplitter* splitter : window.findChildren<QSplitter*>()) {
    if (!splitter->objectName().isEmpty())
      splitter->restoreState(settings.value(splitter->objectName()).toByteArray());
  }
}

}  // namespace tidemark::preferences
