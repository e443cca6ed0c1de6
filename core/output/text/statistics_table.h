#pragma once

#include <span>

#include "core/model/statistics.h"

namespace tidemark {

/// "Peak allocated" for the counters that have a short name, else the file's own.
std::string counterTitle(const Statistics::Counter& counter);
/// Empty if it is unknown.
std::string formatCounter(const Statistics::Counter& counter, std::optional<std::int64_t> value);

/// The statistics as text, for the window, the terminal and the report. A counter has a column for its value
/// at the end of each row, and one for the change since the start, if the file has both.
class StatisticsTable {
 public:
  /// `rows` are those that it will show. `statistics` must outlive this.
  StatisticsTable(const Statistics& statistics, const std::vector<std::size_t>& counters,
                  std::span<const Statistics::Row> rows);

  /// Phase, epoch and step, and then the counters.
  const std::vector<std::string>& titles() const { return titles_; }
  std::vector<std::string> cells(const Statistics::Row& row) const;

 private:
  struct Column {
    std::size_t counter;
    bool isChange;
  };

  const Statistics& statistics_;
  bool hasEpochs_;
  std::vector<Column> columns_;
  std::vector<std::string> titles_;
};

}  // namespace tidemark
