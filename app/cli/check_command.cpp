
#include "app/cli/command.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/findings/collection.h"
#include "core/output/json/gate_json.h"
#include "core/output/text/gate_text.h"

namespace tidemark {
namespace {

struct Request : Reading {
  Gate gate;
  Location baseline;
  bool json = false;
};

int check(Request request) {
  Gate& gate = request.gate;
  if (!gate.maxPeak && !gate.noLeaks && request.baseline.empty())
    throw InputError("Say what to check: --max-peak, --no-leaks or --baseline.");
  request.origin.needsStepsOf(gate.range);
  request.baseline.allSteps = request.origin.allSteps;
  Progress progress;
  if (!request.baseline.empty()) gate.baseline = request.baseline.open(progress);
  const std::vector<Verdict> verdicts =
      request.several.empty() ? applyGate(gate, request.origin.open(progress), request)
                              : verdictsOf(readCollection(request.several, request, progress, &gate), gate);
  printResult(request.json ? verdictsJson(gate, verdicts) : verdictsText(gate, verdicts));
  if (worstOf(verdicts) == Verdict::Outcome::Unknown)
    throw InputError("The recording cannot answer the check.");
  return worstOf(verdicts) == Verdict::Outcome::Failed ? CheckFailed : Success;
}

/// A bare 5 or 0.05 could mean either.
double parsePercentage(const std::string& text) {
  const auto percent = text.ends_with('%') ? decimalNumber(text.substr(0, text.size() - 1)) : std::nullopt;
  if (!percent || *percent < 0) {
    throw InputError("'" + text + "' is not a tolerance; write it like 5% or 0.5%.");
  }
  return *percent / 100;
}

Command::Run defineCheck(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  Gate& gate = request->gate;
  addFilesOptions(command, *request);
  command
      .add_option_function<std::string>(
          "--max-peak", [&](const std::string& text) { gate.maxPeak = parseBytes(text); },
          "Fail above this peak")
      ->type_name("SIZE");
  command.add_flag("--no-leaks", gate.noLeaks, "Fail if a site leaks");
  CLI::Option* baseline =
      command.add_option("--baseline", request->baseline.path, "Fail if the peak is above this recording's")
          ->type_name("FILE")
          ->check([](const std::string& path) { return path.empty() ? "the name is empty" : ""; });
  command
      .add_option_function<std::string>(
          "--tolerance", [&](const std::string& text) { gate.tolerance = parsePercentage(text); },
          "How far above the baseline is fine; 5% by default")
      ->type_name("PERCENT")
      ->needs(baseline);
  command
      .add_option_function<std::string>(
          "--counter",
          [&](const std::string& name) {
            gate.counter = *std::ranges::find(kCounters, name, &Counter::name);
          },
          "Whose peak counts; allocated by default, as in max_memory_allocated()")
      ->check(CLI::IsMember({"requested", "allocated", "active", "reserved"}));
  command.add_option("--range", gate.range, "Judge the peak of this part only: all, step:3-5, event:10-900")
      ->type_name("RANGE");
  command.add_flag("--json", request->json, "As JSON");
  return [request] { return readAsFileOrFolder(*request, check); };
}

const Command kCheck(50, "check", "Fail a CI job whose memory is over a limit, or leaks", defineCheck);

}  // namespace
}  // namespace tidemark
