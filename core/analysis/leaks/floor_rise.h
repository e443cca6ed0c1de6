#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/types.h"

namespace tidemark {

/// How a figure that was read at the end of each step rises for good.
struct FloorRise {
  /// The rise is measured from this step to the last.
  std::size_t from = 0;
  Bytes gain = 0;
  Bytes bytesPerStep = 0;
  /// It rises once in about this many steps.
  std::size_t interval = 1;
};

/// `Sparse` values repeat between readings that are many steps apart, so their rises come unevenly.
enum class Readings : std::uint8_t { EveryStep, Sparse };

/// Whether the floor of `values` still rises late in the run, by at least `leastGain` and by more than its
/// noise. docs/findings.md gives the rule.
std::optional<FloorRise> findFloorRise(std::span<const Bytes> values, Bytes leastGain,
                                       Readings readings = Readings::EveryStep);

/// The slowest steady growth, in bytes a step, that findFloorRise() would have found on top of `values`.
Bytes slowestVisibleRise(std::span<const Bytes> values, Bytes leastGain);

/// At each step, the least that is held from then on: what has been kept for good.
std::vector<Bytes> floorOf(std::span<const Bytes> values);

}  // namespace tidemark
