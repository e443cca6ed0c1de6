#pragma once

#include "core/query/source.h"

namespace tidemark {

/// A row of the table of steps. Like the counters, it describes the whole device, whatever the filter.
/// What the recording cannot tell is empty.
struct StepRow {
  std::size_t index = 0;
  Range range;
  std::optional<Bytes> peakAllocated;
  std::optional<Bytes> peakReserved;
  Bytes activeAtEnd = 0;
  std::int64_t allocations = 0;
  std::optional<Microseconds> duration;
  /// The recording's peak is in this step.
  bool hasPeak = false;
};

/// A row costs little, so a renderer asks for those that it shows.
StepRow stepRow(const Source& source, std::size_t step);

}  // namespace tidemark
