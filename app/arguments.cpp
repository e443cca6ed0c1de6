#include "app/arguments.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/files/remote.h"
#include "resources/sample.h"

namespace tidemark {

namespace {

void addSampleOption(CLI::App& command, Reading& reading, CLI::Option* file) {
  command.add_flag("--sample", reading.origin.sample, "Use the built-in sample instead of a file")
      ->excludes(file);
}

}  // namespace

std::string Location::title() const {
  if (sample) return "Sample";
  if (path == "-") return "Standard input";
  if (path.empty()) return {};
  // A report has this as its heading, and names no host.
  const std::optional<RemotePath> remote = RemotePath::of(path);
  const std::filesystem::path whole =
      remote ? std::filesystem::path(remote->path) : std::filesystem::absolute(path);
  return (whole.lexically_normal() / "").parent_path().filename().string();
}

std::shared_ptr<const Recording> Location::open(Progress& progress) const {
  if (empty()) throw InputError("FILE is required. See --help.");
  return sample ? parseRecording(sampleRecording(), progress) : openRecording(path, progress, allSteps);
}

void printError(std::string_view message) {
  // A message that cannot be written must not end a recording.
  std::ignore = std::fputs(fmt::format("tidemark: {}\n", printable(message)).c_str(), stderr);
}

void addQueryOptions(CLI::App& command, Reading& reading) {
  command.add_option("--device", reading.device, "A device's index, cpu, heap, or host for pinned memory");
  command.add_option_function<std::string>(
      "--filter",
      [&](const std::string& text) {
        reading.filter = Filter(text);
        reading.origin.needsStepsOf(text);
      },
      "For example 'path:lab/ -fn:backward size>1MiB'");
  command.add_option("--own", reading.hints.ownPaths, "Count paths with this substring or glob as your code")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--capacity", [&](const std::string& text) { reading.hints.capacity = parseBytes(text); },
          "The card's memory, such as 80GiB, to tell when a leak fills it")
      ->type_name("SIZE");
  command.add_flag_callback(
      "--all-steps", [&] { reading.origin.allSteps = true; },
      "Read every step that a long recording has, which is slower");
}

void addFileOptions(CLI::App& command, Reading& reading) {
  auto* file = command.add_option("FILE", reading.origin.path,
                                  "A recording, here or at HOST:PATH; - is standard input");
  addSampleOption(command, reading, file);
  addQueryOptions(command, reading);
}

void addFilesOptions(CLI::App& command, Reading& reading) {
  const auto take = [&](const std::vector<std::string>& paths) {
    if (std::error_code missing;
        paths.size() == 1 && !std::filesystem::is_directory(paths.front(), missing)) {
      reading.origin.path = paths.front();
    } else {
      reading.several.assign(paths.begin(), paths.end());
    }
  };
  addSampleOption(
      command, reading,
      command.add_option_function<std::vector<std::string>>(
          "FILE", take,
          "Recordings, or a folder or an archive of them, here or at HOST:PATH; - is standard input"));
  addQueryOptions(command, reading);
}

void addWindowOptions(CLI::App& program, Arguments& arguments) {
  program.name("tidemark")
      ->description("A memory profiler for PyTorch. With no command, it opens the window.");
  program.set_version_flag("--version", "tidemark " TIDEMARK_VERSION);
  addFilesOptions(program, arguments);
  program
      .add_option("--screenshot", arguments.screenshot, "Save the window once it is fully drawn, and quit")
      ->type_name("OUT.png");
  program.add_option("--tab", arguments.tab, "The tab to open")
      ->transform(CLI::IsMember({"summary", "stacks", "leaks", "holders", "steps", "modules", "allocations",
                                 "segments", "advice", "compare", "files"},
                                CLI::ignore_case));
}

int parseAndRun(CLI::App& program, int argc, char** argv, const std::function<int()>& run) {
  try {
    program.parse(argc, argv);
    return run();
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    printError(fmt::format("{}. See --help.", error.what()));
  } catch (const std::exception& error) {
    printError(error.what());
  }
  return Unusable;
}

}  // namespace tidemark
