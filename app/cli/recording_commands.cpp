#ifdef TIDEMARK_LIVE

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <ranges>

#include "app/cli/command.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/live/attach.h"
#include "core/live/launch.h"
#include "core/live/process/companion.h"
#include "core/live/process/processes.h"
#include "core/live/remote_attach.h"
#include "core/output/html/html_report.h"

namespace tidemark {
namespace {

/// Opens the window on the first file that is started.
void showWindow(const std::filesystem::path& recording) {
  static std::once_flag once;
  std::call_once(once, [&] {
    try {
      live::startCompanion({"--", recording.string()});
    } catch (const InputError& error) {
      printError(error.what());
    }
  });
}

/// Returns the options that it added.
std::vector<CLI::Option*> addRecordingOptions(CLI::App& command, live::RecordingOptions& options) {
  using Stacks = live::Request::Stacks;
  options.tell = printError;
  options.writeReport = [](const auto& recording, const std::filesystem::path& path) {
    Progress progress;
    writeReport(recording, path, {.title = path.stem().string()}, progress);
  };
  const auto setMaxSize = [&](const std::string& text) {
    options.maxSize = parseBytes(text);
    if (options.maxSize < live::kLeastMaxSize) throw InputError("--max-size must be 1MiB or more.");
  };
  const auto setLive = [&] {
    if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY"))
      throw InputError(
          "--live needs a display. From another machine, follow the file: ssh HOST tail -c +1 -F FILE | "
          "tidemark -");
    options.started = showWindow;
  };
  const auto setStacks = [&](const std::string& text) {
    options.stacks = text == "all" ? Stacks::All : Stacks::Python;
  };
  const auto setSteps = [&](const std::string& text) { options.steps = live::parseStepWindow(text); };
  return {
      command.add_option("-o,--output", options.output, "The recording; by default, named by date and time")
          ->type_name("OUT"),
      command.add_flag_callback("--live", setLive, "Also open the window on it"),
      command
          .add_option_function<std::string>("--stacks", setStacks,
                                            "With native frames or without; by default, all for C++ only")
          ->check(CLI::IsMember({"python", "all"})),
      command
          .add_option_function<std::string>("--steps", setSteps,
                                            "Keep these steps, counted from 0, and then stop")
          ->type_name("FIRST:LAST"),
      command.add_flag("--log-peaks", options.logPeaks, "Print each step's peaks"),
      command
          .add_option_function<std::string>(
              "--max-size", setMaxSize,
              "Drop the detail of older steps beyond this; by default, 128MiB at most")
          ->type_name("SIZE"),
      command
          .add_option("--report-every", options.reportEvery,
                      "Write an HTML report every N steps, and if the trainer dies")
          ->type_name("N")
          ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))};
}

Command::Run defineRun(CLI::App& command) {
  const auto options = std::make_shared<live::RecordingOptions>();
  const auto words = std::make_shared<std::vector<std::string>>();
  std::vector<CLI::Option*> recording = addRecordingOptions(command, *options);
  recording.push_back(command.add_option("--ranks", options->ranks, "Record only these global ranks")
                          ->type_name("0,3")
                          ->delimiter(',')
                          ->allow_extra_args(false)
                          ->check(CLI::Range(0, std::numeric_limits<int>::max()).description("")));
  CLI::Option* standby =
      command.add_flag("--standby")
          ->description("Record nothing until someone attaches, which then needs no ptrace");
  for (CLI::Option* option : recording) standby->excludes(option);
  command.add_option("COMMAND", *words, "The trainer and its arguments, after --")->required();
  return [=] {
    if (standby->as<bool>()) return live::launchOnStandby(*words, *options);
    if (options->output.empty()) options->output = live::defaultOutput();
    return live::launchAndRecord(*words, *options);
  };
}

int listTrainers() {
  const std::vector<live::LocalProcess> trainers = live::findTrainers();
  if (trainers.empty()) throw InputError("You have no PyTorch process on this machine.");
  std::string text = fmt::format("{:>8}{:>12}  COMMAND\n", "PID", "RSS");
  for (const live::LocalProcess& process : trainers) {
    text += fmt::format("{:>8}{:>12}  {:.120}\n", process.pid, formatBytes(process.rss()),
                        printable(fmt::format("{}", fmt::join(process.arguments(), " "))));
  }
  printResult(text);
  return Success;
}

int listTrainersOn(const std::string& host) {
  Progress progress;
  const std::string list = live::trainersOnHost(host, progress);
  for (const auto line : std::views::split(list, '\n')) {
    if (!line.empty()) printResult(printable(std::string_view(line)) + "\n");
  }
  return Success;
}

Command::Run defineAttach(CLI::App& command) {
  const auto options = std::make_shared<live::RecordingOptions>();
  const auto pids = std::make_shared<std::vector<pid_t>>();
  command.add_option("PID", *pids, "Trainers, or their launcher; with none, list your PyTorch processes")
      ->check(CLI::Range(1, std::numeric_limits<pid_t>::max()).description(""));
  addRecordingOptions(command, *options);
  const CLI::Option* seconds =
      command.add_option("--seconds", "Detach after this long; by default, at Ctrl+C")
          ->type_name("N")
          ->check(CLI::PositiveNumber.description(""));
  const CLI::Option* host =
      command.add_option("--host", "The machine that they are on, reached with your ssh")->type_name("HOST");
  return [=]() -> int {
    if (pids->empty()) return host->empty() ? listTrainers() : listTrainersOn(host->as<std::string>());
    if (options->output.empty()) options->output = live::defaultOutput();
    const auto limit = seconds->empty() ? std::nullopt : std::optional(seconds->as<double>());
    if (!host->empty()) {
      if (pids->size() > 1) throw InputError("--host takes one process.");
      return live::attachOnHost(host->as<std::string>(), pids->front(), *options, limit) ? Success : Unusable;
    }
    return live::attachAndRecord(*pids, *options, limit) ? Success : Unusable;
  };
}

const Command kRun(20, "run", "Start a trainer and record it", defineRun);
const Command kAttach(21, "attach", "Record a trainer that is running", defineAttach);

}  // namespace
}  // namespace tidemark

#endif
