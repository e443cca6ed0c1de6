// live_bench PID OUT: attaches to a trainer, and prints how far the window lags behind it.

#include <fmt/format.h>
#include <sys/resource.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QProcess>
#include <QTest>

#include "app/gui/main_window.h"

int main(int argc, char** argv) try {
  using namespace tidemark;
  const QApplication application(argc, argv);
  const QStringList words = QApplication::arguments();
  MainWindow window;
  window.resize(1600, 900);
  window.show();

  QProcess recorder;
  recorder.start(QApplication::applicationDirPath() + "/tidemark",
                 {"attach", words.value(1), "-o", words.value(2)});
  if (!QTest::qWaitFor([&] { return QFile::exists(words.value(2)); })) return 1;
  // The file appears within 20 ms of its first event, which ties its clock to this one.
  QElapsedTimer clock;
  clock.start();
  std::optional<qint64> offset;
  window.openPaths({words.value(2)});
  std::vector<qint64> lags;
  QObject::connect(&window.session(), &Session::updated, [&] {
    const std::vector<Event>& events = window.session().source().device.events;
    if (events.empty()) return;
    if (!offset) offset = (events.front().time / 1000) + 20;
    lags.push_back(clock.elapsed() + *offset - (events.back().time / 1000));
  });
  constexpr int kSeconds = 20;
  for (int part = 1; part <= 3; ++part) {
    QEventLoop loop;
    QTimer::singleShot(kSeconds * 1000, &loop, &QEventLoop::quit);
    loop.exec();
    std::ranges::sort(lags);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("  window, to {} s: {} updates, lag median {} ms, p95 {} ms; {} MiB at most\n",
               part * kSeconds, lags.size(), lags.at(lags.size() / 2), lags.at(lags.size() * 95 / 100),
               usage.ru_maxrss / 1024);
    lags.clear();
  }
  recorder.terminate();
  return recorder.waitForFinished() ? 0 : 1;
} catch (const std::exception& error) {
  tidemark::printError(error.what());
  return 1;
}
