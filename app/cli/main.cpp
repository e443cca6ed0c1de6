#include <boost/dll/runtime_symbol_info.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "app/cli/command.h"
#include "core/base/errors.h"

namespace tidemark {
namespace {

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
  if ((arguments.origin.empty() && arguments.several.empty()) || !arguments.screenshot.empty()) {
    throw InputError(reason + ". 'tidemark summary FILE' needs no window.");
  }
  printError(reason + ", so here is the summary instead of the window.");
  printSummary(arguments, false);
}

}  // namespace

void addOutputOption(CLI::App& command, std::string& path) {
  command.add_option("-o,--output", path, "The file to write; - is standard output")
      ->type_name("OUT")
      ->required();
}

void printResult(std::string_view text) {
  fmt::print("{}", text);
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the result");
}

}  // namespace tidemark

// NOLINTNEXTLINE(bugprone-exception-escape): only a faulty definition of an option throws
int main(int argc, char** argv) {
  using namespace tidemark;
  CLI::App program;
  Arguments arguments;
  addWindowOptions(program, arguments);
  program.require_subcommand(0, 1);
  std::map<const CLI::App*, Command::Run> runs;
  for (const auto& [rank, command] : Command::all()) {
    CLI::App* options = program.add_subcommand(command->name, command->description);
    runs[options] = command->define(*options);
  }
  return parseAndRun(program, argc, argv, [&]() -> int {
    if (!program.get_subcommands().empty()) return runs.at(program.get_subcommands().front())();
    openWindow(arguments, argv);
    return Success;
  });
}
