// window_bench FILE: drives the real window at 1600x900. Prints a line for each kind of input: its name, and
// the seconds from each such input until every visible view was painted again.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QKeyEvent>

#include "app/gui/main_window.h"
#include "app/gui/preferences.h"

namespace tidemark {
namespace {

void settle() {
  while (!LatestJob::allIdle()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  QApplication::processEvents();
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
    QKeyEvent press(QEvent::KeyPress, i % 2 == 0 ? zoom : Qt::Key_D, Qt::NoModifier);
    QApplication::sendEvent(timeline, &press);
  });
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
}

}  // namespace
}  // namespace tidemark

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may end that way
int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  tidemark::preferences::initialize();
  tidemark::MainWindow window;
  window.resize(1600, 900);
  window.show();
  window.open({QApplication::arguments().value(1).toStdString()});
  tidemark::settle();
  if (!window.session().view()) {
    fmt::print(stderr, "Usage: window_bench FILE, with a recording that Tidemark can open\n");
    return tidemark::Unusable;
  }
  tidemark::measureAll(window);
}
