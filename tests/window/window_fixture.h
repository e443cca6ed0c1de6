#pragma once

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QTabWidget>
#include <QTemporaryDir>
#include <QTest>

#include "app/gui/main_window.h"
#include "app/gui/preferences.h"
#include "tests/support/samples.h"

namespace tidemark {

/// A real window with settings of its own, and the ways in which a user works it.
class WindowFixture : public QObject {
 protected:
  static QString data(const std::string& name) { return test::dataPath("snapshots/" + name).c_str(); }
  static QString format(const std::string& name) { return test::dataPath("formats/" + name).c_str(); }

  static void settle() {
    QVERIFY(QTest::qWaitFor(LatestJob::allIdle, 60'000));
    QApplication::processEvents();
  }

  /// Call it from init().
  void showWindow() {
    window.reset();
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, scratch.path());
    preferences::initialize();
    QSettings().clear();
    window = std::make_unique<MainWindow>();
    window->show();
    QVERIFY(QTest::qWaitForWindowActive(window.get()));
  }

  Session& session() const { return window->session(); }

  template <class Widget = QWidget>
  Widget* find(const char* name) const {
    return window->findChild<Widget*>(name);
  }

  QString text(const char* label) const { return find<QLabel>(label)->text(); }
  QAbstractItemModel* model(const char* view) const { return find<QAbstractItemView>(view)->model(); }
  QString cell(const char* view, int row, int column) const {
    return model(view)->index(row, column).data().toString();
  }
  QString currentTab() const {
    return find<QTabWidget>("tabs")->tabText(find<QTabWidget>("tabs")->currentIndex());
  }
  std::ptrdiff_t litBlocks() const { return session().lit() ? std::ranges::count(*session().lit(), 1) : 0; }

  /// By keyboard, counting from 1.
  void followLink(int number) {
    find("findings")->setFocus();
    for (int i = 0; i < number; ++i) press("findings", Qt::Key_Tab);
    press("findings", Qt::Key_Return);
  }

  void open(const QStringList& paths, const QString& tab = {}) {
    window->openPaths(paths);
    settle();
    showTab(tab);
  }

  void showTab(const QString& tab) {
    window->workspace().showTab(tab);
    settle();
  }

  /// Replaces what the line holds, and presses Enter.
  void type(const char* line, const QString& typed) {
    find<QLineEdit>(line)->clear();
    QTest::keyClicks(find(line), typed);
    if (QWidget* popup = QApplication::activePopupWidget()) popup->hide();
    press(line, Qt::Key_Return);
  }

  void press(const char* widget, Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(find(widget), key, modifiers);
    settle();
  }

  static void click(QWidget* widget, QPoint point) {
    QTest::mouseClick(widget, Qt::LeftButton, {}, point);
    settle();
  }

  /// At its left edge, where a check box has its box.
  void click(const char* button) { click(find(button), {8, find(button)->height() / 2}); }

  void clickRow(const char* name, int row) {
    auto* view = find<QAbstractItemView>(name);
    view->scrollTo(view->model()->index(row, 0));
    click(view->viewport(), view->visualRect(view->model()->index(row, 0)).center());
  }

  QTemporaryDir scratch;
  std::unique_ptr<MainWindow> window;
};

}  // namespace tidemark
