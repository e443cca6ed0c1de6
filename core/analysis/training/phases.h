#pragma once

#include <string_view>
#include <vector>

#include "core/index/device_index.h"
#include "core/model/types.h"

namespace tidemark {

enum class Phase : std::uint8_t { Forward, Backward, Optimizer, Evaluation, SetUp, AfterLoop };

std::string_view nameOf(Phase phase);

struct PhaseSpan {
  Phase phase = Phase::Forward;
  Range range;
};

/// Each from the first allocation of a backward pass to its last.
std::vector<Range> findBackwardPasses(const DeviceIndex& index);

struct OptimizerSteps {
  /// Disjoint and in order. One that has not returned by the last event is among them.
  std::vector<Range> ranges;
  bool annotated = false;
};

/// From `Optimizer.step#` annotations where there are any, else from the optimizer's frames.
OptimizerSteps findOptimizerSteps(const DeviceIndex& index, const std::vector<Range>& backwardPasses);

/// The first of `ranges`, which are disjoint and in order, that ends at or after `moment`.
std::vector<Range>::const_iterator firstEndingFrom(const std::vector<Range>& ranges, Moment moment);

/// Whether one of `ranges` starts within `within`.
bool anyStartsIn(const std::vector<Range>& ranges, Range within);

}  // namespace tidemark
