#pragma once

#include <optional>

#include "core/wire/records.h"

namespace tidemark::live {

/// Counts steps as they happen, from 0: by tidemark::endStep(), else by optimizer steps, else by calls of the
/// first outermost module.
class StepCounter {
 public:
  /// Whether a step starts with this record.
  bool add(const Record& record);
  /// Empty before the first step.
  std::optional<Field> step() const { return step_; }
  /// Whether the current step has done all that it is known to do.
  bool whole() const { return ended_ || (marker_ == Marker::ModuleCall && step_ && openCalls_ == 0); }

  bool byOptimizer() const { return marker_ == Marker::Optimizer; }

 private:
  enum class Marker : std::uint8_t { ModuleCall, Optimizer, Program };

  Marker marker_ = Marker::ModuleCall;
  std::optional<Field> step_;
  bool ended_ = false;
  Field firstModule_ = 0;
  std::size_t openCalls_ = 0;
  std::size_t openOptimizers_ = 0;
};

}  // namespace tidemark::live
