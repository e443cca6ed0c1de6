#include "app/arguments.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "resources/sample.h"

namespace tidemark {
namespace {

void addReadingOptions(CLI::App& command, Arguments& arguments) {
  auto* file =
      command.add_option("FILE", arguments.origin.path, "A snapshot, plain or gzipped; - is standard input");
  command.add_flag("--sample", arguments.origin.sample, "Use the built-in sample instead of a file")
      ->excludes(file);
  command.add_option("--device", arguments.device, "A device's index, or host for pinned memory");
  command.add_option_function<std::string>(
      "--filter", [&](const std::string& text) { arguments.filter = Filter(text); },
      "For example 'path:lab/ -fn:backward size>1MiB'");
  command
      .add_option("--own", arguments.hints.ownPaths, "Count paths with this substring or glob as your code")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--capacity", [&](const std::string& text) { arguments.hints.capacity = parseBytes(text); },
          "The card's memory, such as 80GiB, to tell when a leak fills it")
      ->type_name("SIZE");
}

}  // namespace

std::shared_ptr<const Recording> Origin::open(Progress& progress) const {
  return sample ? parseRecording(sampleRecording(), progress) : openRecording(path, progress);
}

void printError(std::string_view message) {
  fmt::print(stderr, "tidemark: {}\n", printable(message));
}

std::variant<Arguments, ExitStatus> parseArguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("A memory profiler for PyTorch. With no command, it opens the window.", "tidemark");
  app.set_version_flag("--version", "tidemark " TIDEMARK_VERSION);
  addReadingOptions(app, arguments);
  app.add_option("--screenshot", arguments.screenshot, "Save the window once it is fully drawn, and quit")
      ->type_name("OUT.png");
  app.add_option("--tab", arguments.tab, "The tab to open")
      ->transform(CLI::IsMember({"summary", "stacks", "leaks", "steps", "allocations", "segments"},
                                CLI::ignore_case));

  CLI::App* summary = app.add_subcommand("summary", "Print the findings");
  addReadingOptions(*summary, arguments);
  summary->add_flag("--json", arguments.json, "As JSON");
  try {
    app.parse(argc, argv);
    if (summary->parsed()) {
      arguments.command = Arguments::Command::Summary;
      if (arguments.origin.empty()) throw CLI::RequiredError("FILE");
    }
    return arguments;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Success;
  } catch (const CLI::ParseError& error) {
    printError(fmt::format("{}. See --help.", error.what()));
  } catch (const InputError& error) {
    printError(error.what());
  }
  return Unusable;
}

}  // namespace tidemark
