#include "app/cli/command.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/output/json/what_if_json.h"
#include "core/output/text/what_if_text.h"

namespace tidemark {
namespace {

struct Options : Reading {
  std::vector<std::string> confs;
  std::string limit;
  bool json = false;
};

int printWhatIf(const Options& options) {
  if (!options.filter.empty()) throw InputError("whatif replays every allocation, so it takes no --filter.");
  std::optional<Bytes> limit;
  if (!options.limit.empty()) limit = parseBytes(options.limit);
  for (const std::string& conf : options.confs) parseAllocatorConf(conf);  // before a long read
  Progress progress;
  const auto view =
      chosenView(Location{options.origin.path, options.origin.sample, true}.open(progress), options);
  const Source& source = view->source;
  const WhatIf whatIf = predict(source, options.confs, limit);
  if (whatIf.refusal) throw InputError(describeBasis(source, whatIf));
  printResult(options.json ? whatIfJson(source, whatIf) : whatIfText(source, whatIf, options.confs.empty()));
  return Success;
}

Command::Run defineWhatIf(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  addFileOptions(command, *options);
  // One at a time, or CLI11 would take a list in brackets apart.
  command
      .add_option_function<std::string>(
          "--conf", [options](const std::string& conf) { options->confs.push_back(conf); },
          "A value of PYTORCH_CUDA_ALLOC_CONF, or '' for the defaults; may be repeated. With none, the usual "
          "ones are ranked")
      ->trigger_on_parse()
      ->type_name("SETTINGS");
  command.add_option("--limit", options->limit, "The most that the allocator may reserve, such as 40GiB")
      ->type_name("SIZE");
  command.add_flag("--json", options->json, "As JSON");
  return [options] { return printWhatIf(*options); };
}

const Command kWhatIf(60, "whatif", "Predict what other allocator settings would do", defineWhatIf);

}  // namespace
}  // namespace tidemark
