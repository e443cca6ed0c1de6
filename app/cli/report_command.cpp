#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/output/html/html_report.h"

namespace tidemark {
namespace {

struct Request : Reading {
  std::string output;
  std::string range;
  ReportOptions options;
};

void report(Request request) {
  Progress progress;
  ReportOptions& options = request.options;
  std::string title = request.origin.title();
  if (!request.several.empty()) {
    options.overview =
        std::make_shared<Overview>(overviewOf(readCollection(request.several, request, progress)));
    options.member = options.overview->focus();
    request.origin.path = options.overview->members[options.member].path;
    title = request.several.size() == 1 ? Location{request.several.front()}.title()
                                        : countOf(std::ssize(options.overview->members), "recording");
  }
  request.origin.needsStepsOf(request.range);
  if (options.title.empty()) options.title = title;
  const std::shared_ptr<const Recording> recording = request.origin.open(progress);
  if (request.range.empty()) return writeReport(recording, request.output, options, progress, request);
  writeReport({excerptOf(chosenView(recording, request), request.range)}, request.output, options, progress);
}

Command::Run defineReport(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  ReportOptions& options = request->options;
  addFilesOptions(command, *request);
  addOutputOption(command, request->output);
  command.add_option("--range", request->range, "Only this part, such as step:3-5 or event:10-900")
      ->type_name("RANGE");
  command.add_option("--source-root", options.sourceRoot, "Quote source lines from files under this folder")
      ->type_name("FOLDER");
  command.add_flag("--full-paths", options.fullPaths, "Keep whole paths, with the user names in them");
  command.add_option("--title", options.title, "The page's heading; by default, the file's name");
  return [request] {
    readAsFileOrFolder(*request, report);
    return Success;
  };
}

const Command kReport(40, "report", "Write one HTML page that works offline", defineReport);

}  // namespace
}  // namespace tidemark
