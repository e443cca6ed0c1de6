#pragma once

#include "core/analysis/batch/batch_model.h"

namespace tidemark {

/// The answer to "which batch fits?" and to "what would this batch take?".
struct Fit {
  std::optional<Bytes> limit;
  /// There is one if there is a limit. It may be 0.
  std::optional<std::int64_t> largest;
  /// The batch that was asked about, else the largest, or 1.
  Workload at;
  BatchModel::Peaks peaks;
};

/// With no limit, it is that of the recording's card, if known. Throws InputError if there is then nothing to
/// answer.
Fit fit(const BatchModel& model, std::optional<std::int64_t> batch, std::optional<std::int64_t> length,
        std::optional<Bytes> limit);

}  // namespace tidemark
