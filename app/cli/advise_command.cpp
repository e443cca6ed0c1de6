#include "app/cli/command.h"
#include "core/base/errors.h"
#include "core/output/json/advice_json.h"
#include "core/output/text/advice_text.h"

namespace tidemark {
namespace {

struct Options : Reading {
  bool json = false;
};

int printAdvice(const Options& options) {
  if (!options.filter.empty()) throw InputError("advise replays every allocation, so it takes no --filter.");
  Progress progress;
  const auto view = chosenView(options.origin.open(progress), options);
  const Source& source = view->source;
  if (!source.device.has.history || !source.device.has.tensors) throw InputError(describeScope(source, {}));
  const Plan plan = planFor(source);
  printResult(options.json ? planJson(source, plan) : planText(source, plan));
  return Success;
}

Command::Run defineAdvise(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  addFileOptions(command, *options);
  command.add_flag("--json", options->json, "As JSON");
  return [options] { return printAdvice(*options); };
}

const Command kAdvise(56, "advise", "Rank the changes that would lower the peak", defineAdvise);

}  // namespace
}  // namespace tidemark
