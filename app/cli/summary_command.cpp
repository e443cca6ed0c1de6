#include "app/cli/command.h"
#include "core/output/json/overview_json.h"
#include "core/output/json/summary_json.h"
#include "core/output/text/overview_text.h"
#include "core/output/text/summary_text.h"

namespace tidemark {
namespace {

void print(const Reading& reading, bool json) {
  Progress progress;
  if (!reading.several.empty()) {
    const Overview overview = overviewOf(readCollection(reading.several, reading, progress));
    return printResult(json ? overviewJson(overview) : overviewText(overview));
  }
  const std::shared_ptr<const Recording> recording = reading.origin.open(progress);
  std::vector<Summary> summaries;
  for (const auto& view : chosenViews(recording, reading)) summaries.push_back(summarize(view));
  printResult(json ? summaryJson(*recording, summaries) : summaryText(*recording, summaries));
}

Command::Run defineSummary(CLI::App& command) {
  const auto reading = std::make_shared<Reading>();
  addFilesOptions(command, *reading);
  const CLI::Option* json = command.add_flag("--json")->description("As JSON");
  return [reading, json] {
    printSummary(*reading, json->as<bool>());
    return Success;
  };
}

const Command kSummary(10, "summary", "Print the findings", defineSummary);

}  // namespace

void printSummary(const Reading& reading, bool json) {
  readAsFileOrFolder(reading, [json](const Reading& each) { print(each, json); });
}

}  // namespace tidemark
