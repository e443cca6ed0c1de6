#pragma once

#include <QStringList>

class QMainWindow;

/// What the window remembers between runs.
namespace tidemark::preferences {

enum class Appearance : std::uint8_t { System, Light, Dark };

/// Names the settings file and applies the stored appearance. Call it once, before any window is made.
void initialize();

Appearance appearance();
void setAppearance(Appearance appearance);

/// Newest first.
QStringList recentFiles();
void addRecentFile(const QString& path);

QStringList ownPaths();
void setOwnPaths(const QStringList& paths);

/// The window's size, the workspace's docks, and every splitter that has a name.
void saveLayout(const QMainWindow& window, const QMainWindow& workspace);
void restoreLayout(QMainWindow& window, QMainWindow& workspace);

}  // namespace tidemark::preferences
