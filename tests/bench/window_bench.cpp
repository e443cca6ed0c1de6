// window_bench FILE: drives the real window at 1600x900. Prints a line for each kind of input: its name, and
// the seconds from each such input until every visible view was painted again.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QApplication>
#include <QCheckBox>
#include <QElapsedTimer>
#include <QHeaderView>
#include <QKeyEvent>

#include "app/gui/main_window.h"
#include "app/gui/preferences.h"

namespace tidemark {
namespace {

/// Notes how long each event holds up the window.
class TimedApplication : public QApplication {
 public:
  using QApplication::QApplication;

  bool notify(QObject* receiver, QEvent* event) override {
    QElapsedTimer timer;
    timer.start();
    const bool handled = QApplication::notify(receiver, event);
    longest = std::max(longest, static_cast<double>(timer.nsecsElapsed()) / 1e9);
    return handled;
  }

  double longest = 0;
};

void settle() {
  while (!LatestJob::allIdle()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  QApplication::processEvents();
}

void press(QWidget* widget, int key) {
  QKeyEvent event(QEvent::KeyPress, key, Qt::NoModifier);
  QApplication::sendEvent(widget, &event);
}

void measure(std::string_view name, int count, const std::function<void(int)>& input) {
  std::vector<double> seconds;
  for (int i = 0; i < count; ++i) {
    QElapsedTimer timer;
    timer.start();
    input(i);
    settle();
    seconds.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e9);
  }
  fmt::print("{}\t{}\n", name, fmt::join(seconds, "\t"));
}

void measureAll(MainWindow& window) {
  Session& session = window.session();
  auto* timeline = window.findChild<QWidget*>("timeline");
  measure("zoom or pan frame", 240, [&](int i) {
    // In by twenty notches, along, and out again, panning at every zoom.
    const int zoom = i % 80 < 40 ? Qt::Key_W : Qt::Key_S;
    press(timeline, i % 2 == 0 ? zoom : Qt::Key_D);
  });
  press(timeline, Qt::Key_0);
  const auto onEachTab = [&](std::string_view name, const std::function<void(int)>& input) {
    constexpr std::array kTabs{"Summary", "Stacks", "Leaks", "Steps", "Allocations", "Segments"};
    measure(name, 10 * std::ssize(kTabs), [&](int i) {
      window.workspace().showTab(kTabs.at(i / 10));
      input(i);
    });
  };
  onEachTab("new cursor", [&](int i) {
    session.setCursor(session.source().device.lastMoment() / 61 * ((i * 37 % 60) + 1));
  });
  onEachTab("new filter", [&](int i) {
    constexpr std::array kFilters{"path:model", "size>1MiB", "-fn:backward", "category:activations", "*.py"};
    window.workspace().setFilterText(kFilters.at(i % kFilters.size()));
  });
  window.workspace().setFilterText({});
  window.workspace().showTab("Stacks");
  session.setCursor(session.source().levels.peak().moment);
  settle();
  measure("new selection", 20, [&](int) { press(window.findChild<QWidget*>("stacks"), Qt::Key_Down); });
  window.workspace().showTab("Allocations");
  window.findChild<QCheckBox*>("wholeRecording")->setChecked(true);
  settle();
  const auto* table = window.findChild<QTableView*>("allocations");
  measure("sort of every allocation", table->model()->columnCount(),
          [&](int column) { table->horizontalHeader()->setSortIndicator(column, Qt::AscendingOrder); });
}

}  // namespace
}  // namespace tidemark

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may end that way
int main(int argc, char** argv) {
  tidemark::TimedApplication application(argc, argv);
  tidemark::preferences::initialize();
  tidemark::MainWindow window;
  window.resize(1600, 900);
  window.show();
  tidemark::settle();
  application.longest = 0;
  window.open({QApplication::arguments().value(1).toStdString()});
  tidemark::settle();
  if (!window.session().view()) {
    fmt::print(stderr, "Usage: window_bench FILE, with a recording that Tidemark can open\n");
    return tidemark::Unusable;
  }
  tidemark::measureAll(window);
  fmt::print("longest block of the window\t{}\n", application.longest);
}
