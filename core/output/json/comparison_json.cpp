#include "core/output/json/comparison_json.h"

#include "core/output/json/json.h"
#include "core/output/text/comparison_text.h"

namespace tidemark {
namespace {

Json amountsJson(const Both<Amount>& amounts) {
  return {{"change", growthOf(amounts)},
          {"before", amounts.before.bytes},
          {"after", amounts.after.bytes},
          {"blocks_before", amounts.before.count},
          {"blocks_after", amounts.after.count}};
}

template <class Identify>
Json changesJson(const std::vector<Change>& changes, Identify identify) {
  Json list = Json::array();
  for (const Change& change : changes) {
    Json& entry = list.emplace_back(identify(change));
    entry["at_peak"] = amountsJson(change.atPeak);
    entry["at_end"] = amountsJson(change.atEnd);
  }
  return list;
}

Json excerptJson(const Excerpt& excerpt, const std::string& name) {
  return {{"file", name},
          {"device", excerpt.source().device.name()},
          {"first_event", excerpt.range.first},
          {"last_event", excerpt.range.last}};
}

}  // namespace

std::string comparisonJson(const Comparison& comparison, const Both<std::string>& names) {
  const Source& before = comparison.excerpts.before.source();
  const Source& after = comparison.excerpts.after.source();
  Json root{{"schema", 1},
            {"notes", notesOn(comparison)},
            {"finding", describeComparison(comparison)},
            {"before", excerptJson(comparison.excerpts.before, names.before)},
            {"after", excerptJson(comparison.excerpts.after, names.after)},
            {"change", Json::object()}};
  for (const auto& [key, pair] : counterPairs(comparison)) {
    root["before"][key] = orNull(pair.before);
    root["after"][key] = orNull(pair.after);
    root["change"][key] = orNull(differenceOf(pair));
  }
  root["sites"] = changesJson(comparison.sites, [&](const Change& change) -> Json {
    const Source& source = change.site.after ? after : before;
    const SiteId site = change.site.after ? *change.site.after : *change.site.before;
    return {{"site", source.sites.location(site)},
            {"function", source.stacks.function(site)},
            {"site_before", change.site.before ? Json(before.sites.location(*change.site.before)) : Json()}};
  });
  root["categories"] = changesJson(comparison.categories, [](const Change& change) -> Json {
    std::string key = change.name;
    std::ranges::replace(key, ' ', '_');
    return {{"name", key}};
  });
  const Json modules =
      changesJson(comparison.modules, [](const Change& change) -> Json { return {{"name", change.name}}; });
  root["modules"] = modules.empty() ? Json() : modules;
  return dumpJson(root);
}

}  // namespace tidemark
