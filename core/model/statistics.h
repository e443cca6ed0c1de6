#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/types.h"

namespace tidemark {

/// Counters that a trainer wrote down at the start or the end of its steps.
struct Statistics {
  enum Edge : std::uint8_t { Start, End };

  struct Counter {
    /// "rss", "npp_diff", or a key of `torch.cuda.memory_stats()`.
    std::string name;
    /// Otherwise it counts something else, such as retries.
    bool isBytes = true;
  };

  struct Reading {
    /// By counter; it may stop short.
    std::vector<std::optional<std::int64_t>> values;
    /// The path of the snapshot that was saved at the same time, if it lies beside the file.
    std::string snapshot;
  };

  /// One phase of one step on one rank.
  struct Row {
    int rank = 0;
    std::string phase;
    std::optional<std::int64_t> epoch;
    /// Empty for what came before the first step.
    std::optional<std::int64_t> step;
    std::array<Reading, 2> readings;

    std::optional<std::int64_t> at(Edge edge, std::size_t counter) const;
    /// From start to end.
    std::optional<std::int64_t> change(std::size_t counter) const;
  };

  std::vector<Counter> counters;
  /// By rank, and within one in the order of time.
  std::vector<Row> rows;

  /// `counters.size()` if there is none of that name, which every Row takes for unknown.
  std::size_t find(std::string_view name) const;
  std::optional<std::int64_t> highest(int rank, std::string_view name) const;
  std::optional<std::int64_t> last(int rank, std::string_view name) const;
  /// The counters that most users look for, where the file has them.
  std::vector<std::size_t> mainCounters() const;
};

std::span<const Statistics::Row> rowsOfRank(const Statistics& statistics, int rank);

}  // namespace tidemark
