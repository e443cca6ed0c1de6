#include "core/output/text/statistics_table.h"

#include "core/base/text.h"

namespace tidemark {

std::string counterTitle(const Statistics::Counter& counter) {
  for (const auto& [name, title] : {std::pair{"allocated_bytes.all.peak", "Peak allocated"},
                                    {"reserved_bytes.all.peak", "Peak reserved"},
                                    {"allocated_bytes.all.current", "Allocated"},
                                    {"reserved_bytes.all.current", "Reserved"},
                                    {"rss", "RSS"},
                                    {"vms", "Virtual size"},
                                    {"npp_diff", "Saved for backward"}}) {
    if (counter.name == name) return title;
  }
  return counter.name;
}

std::string formatCounter(const Statistics::Counter& counter, std::optional<std::int64_t> value) {
  if (!value) return {};
  return counter.isBytes ? formatBytes(*value) : formatCount(*value);
}

StatisticsTable::StatisticsTable(const Statistics& statistics, const std::vector<std::size_t>& counters,
                                 std::span<const Statistics::Row> rows)
    : statistics_(statistics),
      hasEpochs_(std::ranges::any_of(rows, [](const auto& row) { return row.epoch.has_value(); })),
      titles_{"Phase", "Step"} {
  if (hasEpochs_) titles_.insert(titles_.begin() + 1, "Epoch");
  for (const std::size_t counter : counters) {
    columns_.push_back({counter, false});
    titles_.push_back(counterTitle(statistics.counters[counter]));
    // The difference of two peaks, or of two differences, is not what a step added.
    if (endsWithAny(statistics.counters[counter].name, {".peak", "_diff"})) continue;
    if (std::ranges::none_of(rows, [&](const auto& row) { return row.change(counter).has_value(); }))
      continue;
    columns_.push_back({counter, true});
    titles_.emplace_back("Change");
  }
}

std::vector<std::string> StatisticsTable::cells(const Statistics::Row& row) const {
  std::vector<std::string> cells{row.phase};
  if (hasEpochs_) cells.push_back(row.epoch ? std::to_string(*row.epoch) : "");
  cells.push_back(row.step ? std::to_string(*row.step) : "");
  for (const auto [counter, isChange] : columns_) {
    const auto value = isChange ? row.change(counter) : row.at(Statistics::End, counter);
    cells.push_back((isChange && value > 0 ? "+" : "") + formatCounter(statistics_.counters[counter], value));
  }
  return cells;
}

}  // namespace tidemark
