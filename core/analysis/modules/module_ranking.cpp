#include "core/analysis/modules/module_ranking.h"

#include <fmt/format.h>

#include <ranges>

#include "core/base/text.h"

namespace tidemark {
namespace {

/// The last part of its path.
std::string_view ownNameOf(const ModuleRow& row) {
  return std::string_view(row.name).substr(row.name.rfind('.') + 1);
}

void addTo(ModuleRow& group, const ModuleRow& row) {
  const auto add = [](std::optional<Bytes>& total, std::optional<Bytes> part) {
    if (part) total = total.value_or(0) + *part;
  };
  for (const auto figure : {&ModuleCost::rssDelta, &ModuleCost::saved, &ModuleCost::activation,
                            &ModuleCost::forwardDelta, &ModuleCost::backwardDelta, &ModuleCost::parameters,
                            &ModuleCost::allocated, &ModuleCost::heldAtPeak}) {
    add(group.inclusive.*figure, row.inclusive.*figure);
    add(group.own.*figure, row.own.*figure);
  }
  add(group.calls, row.calls);
  group.forwardPeak = std::max(group.forwardPeak, row.forwardPeak);
  group.backwardPeak = std::max(group.backwardPeak, row.backwardPeak);
  group.shown |= row.shown;
}

/// A tree in the order of `rows`. Each is named by its own part of the path.
std::vector<ModuleRow> groupsOf(std::span<const ModuleRow> rows) {
  std::vector<ModuleRow> groups(1);
  std::vector<std::size_t> groupOf(rows.size());
  std::map<std::tuple<std::size_t, std::string_view, std::string_view>, std::size_t> known;
  for (ModuleId id(1); id < rows.size(); ++id) {
    const ModuleRow& row = rows[id];
    const std::string_view name = ownNameOf(row);
    const auto [entry, added] = known.try_emplace(
        {groupOf[row.parent], wholeNumber<int>(name) ? "*" : name, row.className}, groups.size());
    if (added)
      groups.push_back({.name = std::string(name),
                        .className = row.className,
                        .parent = groupOf[row.parent],
                        .shown = false});
    ModuleRow& group = groups[groupOf[id] = entry->second];
    if (group.name != name) group.name = "*";
    group.members.push_back(id);
    addTo(group, row);
  }
  return groups;
}

Bytes weightOf(const ModuleRow& row) {
  const ModuleCost& cost = row.inclusive;
  // On the CPU, RSS is much the same memory as the activations.
  return std::max(
             {cost.activation.value_or(cost.heldAtPeak.value_or(0)), cost.rssDelta.value_or(0), Bytes{0}}) +
         cost.parameters.value_or(0);
}

}  // namespace

std::vector<ModuleRow> rankModules(std::span<const ModuleRow> rows) {
  std::vector<ModuleRow> groups = groupsOf(rows);
  std::vector<int> children(groups.size());
  std::vector<bool> holdsRepeats(groups.size());
  std::vector<bool> isList(groups.size());
  for (std::size_t id = groups.size(); id-- > 1;) {
    ++children[groups[id].parent];
    if (groups[id].name == "*") isList[groups[id].parent] = true;
    if (holdsRepeats[id] || groups[id].name == "*") holdsRepeats[groups[id].parent] = true;
  }
  std::vector<ModuleRow> ranking(1);
  std::vector<std::string> prefixes(groups.size());
  for (std::size_t id = 1; id < groups.size(); ++id) {
    ModuleRow& group = groups[id];
    const bool isAlone = group.members.size() == 1;
    const bool isRoot = group.parent == 0;
    // PEFT, DDP and torch.compile each put the whole model under one more name.
    const bool isWrapper = isAlone && prefixes[group.parent].empty() && children[group.parent] == 1 &&
                           children[id] > 0 && !isList[id];
    group.name = prefixes[group.parent] + group.name;
    if (!group.name.empty() && (isRoot || !isWrapper)) prefixes[id] = group.name + ".";
    const bool onlyContains =
        children[id] > 0 && (isRoot || isWrapper || group.calls == 0 || (isAlone && holdsRepeats[id]));
    if (onlyContains || !group.shown) continue;
    ranking.push_back(group);
    ranking.back().parent = 0;
  }
  std::ranges::stable_sort(ranking | std::views::drop(1), std::greater(), weightOf);
  return ranking;
}

std::string labelOf(const ModuleRow& row) {
  if (row.name.empty()) return "(model)";
  return row.members.size() > 1 ? fmt::format("{} ×{}", row.name, row.members.size()) : row.name;
}

}  // namespace tidemark
