#include <future>

#include "app/cli/command.h"
#include "core/base/errors.h"
#include "core/output/json/comparison_json.h"
#include "core/output/text/comparison_text.h"

namespace tidemark {
namespace {

struct Request : Reading {
  Location second;
  Both<std::string> ranges;
  bool json = false;
};

Both<std::shared_ptr<const View>> openBoth(const Request& request) {
  const auto open = [](const Location& origin) {
    Progress progress;
    return origin.open(progress);
  };
  if (request.second.empty() || request.second.path == request.origin.path) {
    const auto view = chosenView(open(request.origin), request);
    return {view, view};
  }
  std::future second =
      std::async(std::launch::async, [&] { return chosenView(open(request.second), request); });
  const std::shared_ptr<const Recording> first = open(request.origin);
  const std::shared_ptr<const View> after = second.get();
  const auto before = request.device.empty() ? counterpartOf(*after, first) : nullptr;
  return {before ? before : chosenView(first, request), after};
}

void diff(Request request) {
  if (request.second.empty() && (request.ranges.before.empty() || request.ranges.after.empty()))
    throw InputError("Name two recordings, or two parts of one, as in --from step:2 --to step:9.");
  request.origin.needsStepsOf(request.ranges.before + request.ranges.after);
  request.second.allSteps = request.origin.allSteps;
  const auto [before, after] = openBoth(request);
  const Comparison comparison =
      compare(excerptOf(before, request.ranges.before), excerptOf(after, request.ranges.after));
  const Both<std::string> names{request.origin.path,
                                (request.second.empty() ? request.origin : request.second).path};
  printResult(request.json ? comparisonJson(comparison, names) : comparisonText(comparison, names));
}

Command::Run defineDiff(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  command.add_option("A", request->origin.path, "The recording from before")->required();
  command.add_option("B", request->second.path, "The recording from after; without it, A again");
  addQueryOptions(command, *request);
  command
      .add_option("--from", request->ranges.before,
                  "The part of A: start, peak, end, step:3, step:2-5, event:1200")
      ->type_name("RANGE");
  command.add_option("--to", request->ranges.after, "The part of B")->type_name("RANGE");
  command.add_flag("--json", request->json, "As JSON");
  return [request] {
    diff(*request);
    return Success;
  };
}

const Command kDiff(45, "diff", "Print what changed, by site, module and category", defineDiff);

}  // namespace
}  // namespace tidemark
