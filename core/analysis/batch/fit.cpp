#include "core/analysis/batch/fit.h"

#include "core/analysis/allocator/memory_limit.h"
#include "core/base/errors.h"

namespace tidemark {

Fit fit(const BatchModel& model, std::optional<std::int64_t> batch, std::optional<std::int64_t> length,
        std::optional<Bytes> limit) {
  Fit result{.limit = limit ? limit : knownLimit(*model.base().index),
             .at = {.length = length.value_or(model.base().workload.length)}};
  if (!result.limit && !batch)
    throw InputError("Give the memory that is available with --limit, or a batch size with --at.");
  if (result.limit) result.largest = model.largestBatch(result.at.length, *result.limit);
  result.at.batch = batch.value_or(std::max<std::int64_t>(result.largest.value_or(1), 1));
  result.peaks = model.peaksAt(result.at, result.limit);
  return result;
}

}  // namespace tidemark
