#pragma once

#include <optional>

#include "core/wire/records.h"

namespace tidemark::live {

/// Counts for the options that must act while the trainer runs: --steps, --log-peaks and --report-every. It
/// counts calls of tidemark::endStep(), else optimizer updates, else calls of the first outermost module,
/// from 0. It does not look for the program's loop; findSteps() does that, for all that is shown.
class StepCounter {
 public:
  /// Whether a step starts with this record.
  bool add(const Record& record);
  /// Empty before the first step.
  std::optional<Field> step() const { return step_; }
  /// Whether the current step has done all that it is known to do.
  bool whole() const { return ended_ || (marker_ == Marker::ModuleCall && step_ && openCalls_ == 0); }

  bool markedByProgram() const { return marker_ == Marker::Program; }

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
