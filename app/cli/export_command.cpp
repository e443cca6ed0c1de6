#include "app/cli/command.h"
#include "core/output/export/export.h"

namespace tidemark {
namespace {

struct Request : Reading {
  std::string format;
  std::string output;
};

const std::map<std::string, ExportFormat> kFormats{
    {"csv", ExportFormat::Csv}, {"perfetto", ExportFormat::Perfetto}, {"pickle", ExportFormat::Pickle}};

Command::Run defineExport(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  request->origin.allSteps = true;
  addFileOptions(command, *request);
  command.add_option("--to", request->format, "The format")->check(CLI::IsMember(kFormats))->required();
  addOutputOption(command, request->output);
  return [request] {
    Progress progress;
    exportViews(chosenViews(request->origin.open(progress), *request), kFormats.at(request->format),
                request->output, progress);
    return Success;
  };
}

const Command kExport(70, "export", "Hand the data to other tools: CSV, Perfetto or a snapshot",
                      defineExport);

}  // namespace
}  // namespace tidemark
