#include "core/compare/comparison_output.h"

#include <fmt/format.h>

#include <ranges>

#include "core/analysis/counters.h"
#include "core/base/text.h"
#include "core/report/json.h"
#include "core/report/summary_text.h"

namespace tidemark {
namespace {

/// The peak of each counter, then its value at the end.
std::vector<std::pair<std::string, Both<std::optional<Bytes>>>> counterPairs(const Comparison& comparison) {
  const Coverage& before = comparison.excerpts.before.source().device.has;
  const Coverage& after = comparison.excerpts.after.source().device.has;
  std::vector<std::pair<std::string, Both<std::optional<Bytes>>>> pairs(2 * kCounters.size());
  for (std::size_t i = 0; i < kCounters.size(); ++i) {
    const Counter& counter = kCounters[i];
    pairs[i] = {fmt::format("peak_{}", counter.name),
                {counter.peakIn(comparison.peak.before.level, before),
                 counter.peakIn(comparison.peak.after.level, after)}};
    pairs[i + kCounters.size()] = {
        fmt::format("final_{}", counter.name),
        {counter.in(comparison.end.before, before), counter.in(comparison.end.after, after)}};
  }
  return pairs;
}

std::optional<Bytes> differenceOf(const Both<std::optional<Bytes>>& pair) {
  return pair.before && pair.after ? std::optional(*pair.after - *pair.before) : std::nullopt;
}

std::string changesText(std::string_view title, const std::vector<Change>& changes) {
  constexpr std::size_t kMostRows = 15;
  std::string rows;
  std::size_t changed = 0;
  for (const Change& change : changes) {
    if ((growthOf(change.atPeak) == 0 && growthOf(change.atEnd) == 0) || ++changed > kMostRows) continue;
    const std::string_view how = describeChange(growthOf(change.atPeak) != 0 ? change.atPeak : change.atEnd);
    rows += fmt::format("  {:>12}{:>12}{:>12}{:>12}   {:<16}{}\n", formatChange(growthOf(change.atPeak)),
                        formatBytes(change.atPeak.before.bytes), formatBytes(change.atPeak.after.bytes),
                        formatChange(growthOf(change.atEnd)), how, printable(change.name));
  }
  if (changed == 0) return {};
  if (changed > kMostRows) rows += fmt::format("  and {} more, which --json lists\n", changed - kMostRows);
  return fmt::format("\n  {:>12}{:>12}{:>12}{:>12}   {:<16}{}\n{}", "At the peak", "Before", "After",
                     "At the end", "How", title, rows);
}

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

std::string comparisonText(const Comparison& comparison, const Both<std::string>& names) {
  const auto title = [](const std::string& name, const Excerpt& excerpt) {
    return fmt::format("{} ({}, {})\n", printable(name), excerpt.source().device.name(), excerpt.describe());
  };
  std::string text = "Before: " + title(names.before, comparison.excerpts.before) +
                     "After:  " + title(names.after, comparison.excerpts.after) + "\n" +
                     paragraph("  * ", describeComparison(comparison));
  text += changesText("Site", comparison.sites) + changesText("Module", comparison.modules) +
          changesText("Category", comparison.categories);
  text += fmt::format("\n  {:>12}{:>12}{:>12}   Counter\n", "Change", "Before", "After");
  for (auto [name, pair] : counterPairs(comparison)) {
    std::ranges::replace(name, '_', ' ');
    const std::optional<Bytes> difference = differenceOf(pair);
    text += fmt::format("  {:>12}{:>12}{:>12}   {}\n", difference ? formatChange(*difference) : "unknown",
                        bytesOrUnknown(pair.before), bytesOrUnknown(pair.after), name);
  }
  for (const std::string& note : notesOn(comparison)) text += paragraph("Note: ", note);
  return text;
}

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
