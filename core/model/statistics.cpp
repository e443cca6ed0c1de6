#include "core/model/statistics.h"

#include <algorithm>
#include <span>

namespace tidemark {
std::span<const Statistics::Row> rowsOfRank(const Statistics& statistics, int rank) {
  return std::ranges::equal_range(statistics.rows, rank, {}, &Statistics::Row::rank);
}

std::optional<std::int64_t> Statistics::Row::at(Edge edge, std::size_t counter) const {
  const auto& values = readings[edge].values;
  return counter < values.size() ? values[counter] : std::nullopt;
}

std::optional<std::int64_t> Statistics::Row::change(std::size_t counter) const {
  const auto start = at(Start, counter);
  const auto end = at(End, counter);
  return start && end ? std::optional(*end - *start) : std::nullopt;
}

std::size_t Statistics::find(std::string_view name) const {
  return std::ranges::find(counters, name, &Counter::name) - counters.begin();
}

std::optional<std::int64_t> Statistics::highest(int rank, std::string_view name) const {
  const std::size_t counter = find(name);
  std::optional<std::int64_t> value;
  for (const Row& row : rowsOfRank(*this, rank))
    value = std::max({value, row.at(Start, counter), row.at(End, counter)});
  return value;
}

std::optional<std::int64_t> Statistics::last(int rank, std::string_view name) const {
  const std::size_t counter = find(name);
  std::optional<std::int64_t> value;
  for (const Row& row : rowsOfRank(*this, rank)) {
    for (const Edge edge : {Start, End}) {
      if (row.at(edge, counter)) value = row.at(edge, counter);
    }
  }
  return value;
}

std::vector<std::size_t> Statistics::mainCounters() const {
  std::vector<std::size_t> found;
  for (const char* name : {"allocated_bytes.all.peak", "reserved_bytes.all.peak",
                           "allocated_bytes.all.current", "rss", "npp_diff"}) {
    if (find(name) < counters.size()) found.push_back(find(name));
  }
  if (found.empty() && !counters.empty()) found.push_back(0);
  return found;
}

}  // namespace tidemark
