#include <boost/dll/runtime_symbol_info.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "app/arguments.h"
#include "core/base/errors.h"
#include "core/report/summary_json.h"
#include "core/report/summary_text.h"

namespace tidemark {
namespace {

void printSummary(const Arguments& arguments) {
  Progress progress;
  const std::shared_ptr<const Recording> recording = arguments.origin.open(progress);
  std::vector<Summary> summaries;
  const auto add = [&](std::size_t slot) {
    const auto source = std::make_shared<Source>(recording, slot, arguments.hints);
    summaries.push_back(summarize(std::make_shared<View>(source, arguments.filter)));
  };
  if (!arguments.device.empty()) add(findDevice(*recording, arguments.device));
  for (std::size_t slot = 0; arguments.device.empty() && slot < recording->devices.size(); ++slot) add(slot);
  fmt::print("{}", arguments.json ? summaryJson(*recording, summaries) : summaryText(*recording, summaries));
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the summary");
}

bool hasDisplay() {
#ifdef __APPLE__
  return true;
#else
  return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                             [](const char* name) {
                               const char* value = std::getenv(name);
                               return value && *value;
                             });
#endif
}

/// Becomes `tidemark-gui`. If there can be no window, prints the summary instead.
void openWindow(const Arguments& arguments, char** argv) {
  std::string reason = "There is no display (DISPLAY and WAYLAND_DISPLAY are not set)";
  if (hasDisplay() || !arguments.screenshot.empty()) {
    if (!hasDisplay()) setenv("QT_QPA_PLATFORM", "offscreen", 1);
    std::string program = (boost::dll::program_location().parent_path() / "tidemark-gui").string();
    argv[0] = program.data();
    execv(program.c_str(), argv);
    reason = fmt::format("{} cannot be started ({})", program, std::generic_category().message(errno));
  }
  if (arguments.origin.empty() || !arguments.screenshot.empty()) {
    throw InputError(reason + ". 'tidemark summary FILE' needs no window.");
  }
  printError(reason + ", so here is the summary instead of the window.");
  printSummary(arguments);
}

}  // namespace
}  // namespace tidemark

int main(int argc, char** argv) try {
  using namespace tidemark;
  const auto parsed = parseArguments(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const auto& arguments = std::get<Arguments>(parsed);
  switch (arguments.command) {
    case Arguments::Command::Window: openWindow(arguments, argv); break;
    case Arguments::Command::Summary: printSummary(arguments); break;
  }
  return Success;
} catch (const std::exception& error) {
  tidemark::printError(error.what());
  return tidemark::Unusable;
}
