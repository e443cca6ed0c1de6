#pragma once

#include "core/analysis/training/steps.h"
#include "core/index/device_index.h"

namespace tidemark {

/// The first place at which a step asked for more than an ordinary one.
struct StepDifference {
  std::size_t step = 0;
  std::size_t ordinaryStep = 0;
  /// The allocation that was larger, or the first one too many.
  BlockId block = kNoBlock;
  /// If so, `now` and `before` are the sizes of one block; if not, the site's number of blocks.
  bool larger = true;
  std::int64_t now = 0;
  std::int64_t before = 0;
};

/// The step that holds the peak, if that is well above the other steps'.
std::optional<std::size_t> findUnusualStep(const Steps& steps);

/// Compares `step`, up to the moment `until`, with the last ordinary step.
std::optional<StepDifference> compareWithOrdinaryStep(const DeviceIndex& index, const Steps& steps,
                                                      std::size_t step, Moment until);

}  // namespace tidemark
