#include <CLI/CLI.hpp>

#include <QApplication>
#include <QFile>
#include <QSettings>

#include <future>

#include "app/gui/main_window.h"
#include "app/gui/preferences.h"

namespace tidemark {
namespace {

/// Saves the window as soon as no job is left, and ends the program.
void screenshotWhenDrawn(MainWindow& window, const QString& path) {
  QObject::connect(&window.session(), &Session::failed, [](const QString& message) {
    printError(message.toStdString());
    QApplication::exit(Unusable);
  });
  auto* timer = new QTimer(&window);
  timer->callOnTimeout([&window, timer, path] {
    if (!LatestJob::allIdle()) return;
    timer->stop();
    QApplication::processEvents();  // the last results may have asked for a new layout
    constexpr int kLightCompression = 80;
    const bool saved = window.grab().save(path, "PNG", kLightCompression);
    if (!saved) printError("Cannot write " + path.toStdString());
    QApplication::exit(saved ? Success : Unusable);
  });
  timer->start(2);
}

[[noreturn]] void runWindow(const Arguments& arguments, int argc, char** argv) {
  // Reading starts before Qt does, and the two take about as long.
  const auto progress = std::make_shared<Progress>();
  const bool follows = arguments.screenshot.empty() && LiveFeed::mayGrow(arguments.origin.path);
  std::shared_future reading =
      std::async(arguments.origin.empty() || follows ? std::launch::deferred : std::launch::async,
                 [&] { return arguments.origin.open(*progress); });
  const QApplication application(argc, argv);
  preferences::initialize();
  MainWindow window;
  const Session::Loader loader = [reading = std::move(reading)](Progress&) { return reading.get(); };
  window.start(arguments, follows ? nullptr : loader, progress);
  window.show();
  if (!arguments.screenshot.empty())
    screenshotWhenDrawn(window, QFile::decodeName(arguments.screenshot.c_str()));
  const int status = QApplication::exec();
  QSettings().sync();
  // A reader may be blocked on a pipe, and nothing that is left needs tidying.
  std::_Exit(status);
}

}  // namespace
}  // namespace tidemark

// NOLINTNEXTLINE(bugprone-exception-escape): only a faulty definition of an option throws
int main(int argc, char** argv) {
  CLI::App program;
  tidemark::Arguments arguments;
  tidemark::addWindowOptions(program, arguments);
  return tidemark::parseAndRun(program, argc, argv,
                               [&]() -> int { tidemark::runWindow(arguments, 1, argv); });
}
