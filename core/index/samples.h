#pragma once

#include <span>

#include "core/model/recording.h"

/// Figures that hold from one sample to the next: tracks, and predicted reserved memory.
namespace tidemark {

/// Empty before the first sample.
std::optional<Bytes> sampleAt(std::span<const Track::Sample> samples, Moment moment);

/// The highest value within each of `columns`, so that no spike is lost; empty before the first sample.
std::vector<std::optional<Bytes>> highestSamples(std::span<const Track::Sample> samples,
                                                 std::span<const Range> columns);

}  // namespace tidemark
