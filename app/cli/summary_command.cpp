#include "app/cli/command.h"
#include "core/report/summary_json.h"
#include "core/report/summary_text.h"

namespace tidemark {
namespace {

Command::Run defineSummary(CLI::App& command) {
  const auto reading = std::make_shared<Reading>();
  addFileOptions(command, *reading);
  const CLI::Option* json = command.add_flag("--json", "As JSON");
  return [reading, json] {
    if (reading->origin.empty()) throw CLI::RequiredError("FILE");
    printSummary(*reading, json->as<bool>());
    return Success;
  };
}

const Command kSummary(10, "summary", "Print the findings", defineSummary);

}  // namespace

void printSummary(const Reading& reading, bool json) {
  Progress progress;
  const std::shared_ptr<const Recording> recording = reading.origin.open(progress);
  std::vector<Summary> summaries;
  const auto add = [&](std::size_t slot) {
    const auto source = std::make_shared<Source>(recording, slot, reading.hints);
    summaries.push_back(summarize(std::make_shared<View>(source, reading.filter)));
  };
  if (!reading.device.empty()) add(findDevice(*recording, reading.device));
  for (std::size_t slot = 0; reading.device.empty() && slot < recording->devices.size(); ++slot) add(slot);
  printResult(json ? summaryJson(*recording, summaries) : summaryText(*recording, summaries));
}

}  // namespace tidemark
