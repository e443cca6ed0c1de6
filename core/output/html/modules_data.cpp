#include "core/output/html/modules_data.h"

#include "core/analysis/modules/module_figures.h"
#include "core/analysis/modules/module_ranking.h"

namespace tidemark {
namespace {

/// Those that have room on a page.
constexpr auto kFigures = std::span(kModuleFigures).subspan<3, 6>();

Json tableOf(const std::string& scope, const std::vector<ModuleRow>& modules) {
  Json rows = Json::array();
  std::vector<int> numbers(modules.size(), -1);
  for (std::size_t id = 1; id < modules.size(); ++id) {
    const ModuleRow& row = modules[id];
    if (!row.shown) continue;
    numbers[id] = static_cast<int>(rows.size());
    Json& entry = rows.emplace_back(Json{{"name", labelOf(row)},
                                         {"className", row.className},
                                         {"parent", numbers[row.parent]},
                                         {"calls", orNull(row.calls)}});
    for (const ModuleFigure& figure : kFigures) entry["figures"].push_back(orNull(figure.of(row)));
  }
  return {{"scope", scope}, {"rows", rows}};
}

}  // namespace

Json modulesData(const Excerpt& excerpt) {
  const View& view = *excerpt.view;
  const Steps& steps = view.source.steps();
  Json data{{"columns", Json::array()}, {"tables", Json::array()}};
  if (view.source.device.moduleCalls.empty()) return data;
  for (const ModuleFigure& figure : kFigures)
    data["columns"].push_back({{"title", figure.title}, {"meaning", figure.meaning}});
  Json& tables = data["tables"];
  const bool offersSteps = excerpt.whole() && !steps.list.empty();
  const Range last = lastWholeStep(view.source.device, steps);
  const std::vector<ModuleRow> main =
      offersSteps ? moduleCostsOfRun(view, last) : moduleCosts(view, excerpt.range);
  const bool hasRss = view.source.device.moduleCalls.front().rssBefore.has_value();
  const std::string lastStep = "Last whole step";
  const std::string scope = !offersSteps ? "In " + excerpt.describe()
                            : hasRss     ? "RSS of the run, last step"
                                         : lastStep;
  tables.push_back(tableOf(scope, rankModules(main)));
  tables.push_back(tableOf(scope + ", as a tree", main));
  if (!offersSteps) return data;
  if (hasRss) tables.push_back(tableOf(lastStep, rankModules(moduleCosts(view, last))));
  tables.push_back(tableOf("First step", rankModules(moduleCosts(view, steps.list.front()))));
  return data;
}

}  // namespace tidemark
