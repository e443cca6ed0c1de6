#include "core/index/samples.h"

namespace tidemark {

std::optional<Bytes> sampleAt(std::span<const Track::Sample> samples, Moment moment) {
  const auto next = std::ranges::upper_bound(samples, moment, {}, &Track::Sample::moment);
  return next == samples.begin() ? std::nullopt : std::optional(std::prev(next)->bytes);
}

std::vector<std::optional<Bytes>> highestSamples(std::span<const Track::Sample> samples,
                                                 std::span<const Range> columns) {
  std::vector<std::optional<Bytes>> highest;
  highest.reserve(columns.size());
  for (const Range& column : columns) {
    std::optional<Bytes> most = sampleAt(samples, column.first);
    for (auto sample = std::ranges::lower_bound(samples, column.first, {}, &Track::Sample::moment);
         sample != samples.end() && sample->moment <= column.last; ++sample) {
      most = std::max(most.value_or(0), sample->bytes);
    }
    highest.push_back(most);
  }
  return highest;
}

}  // namespace tidemark
