#pragma once

#include <memory>
#include <optional>

#include "core/analysis/training/phases.h"

namespace tidemark {

struct Steps {
  enum class Origin : std::uint8_t { None, Annotations, Stacks, Sequence, ModelCalls, OtherDevice };

  Origin origin = Origin::None;
  /// Back to back but for the device's gaps, each from its first allocation; the last runs to the end of the
  /// loop. What comes before the first is set-up, or the tail of a step that the trace cut.
  std::vector<Range> list;
  /// Of each step, and of all blocks.
  std::vector<Peak> peaks;
  /// Disjoint and in order.
  std::vector<PhaseSpan> phases;
  std::vector<Range> backwardPasses;
  std::vector<Range> optimizerSteps;
  /// The last moment, unless the program was seen to let go of everything after its last step.
  Moment endOfWork = 0;

  /// Of each step in the whole run. Empty if the recording has them all.
  std::vector<std::uint64_t> numbers;
  /// How many steps are in gaps, or were cut by one.
  std::int64_t missing = 0;
  /// Where there are gaps: the whole run in stretches of equal length, and the steps since the last gap.
  std::shared_ptr<const Steps> outline;
  std::shared_ptr<const Steps> newest;
  /// How many turns of the loop each of the list stands for. Only an outline has more than one.
  std::int64_t stride = 1;

  std::uint64_t numberOf(std::size_t index) const { return numbers.empty() ? index : numbers[index]; }
  /// The first with this number or a higher one.
  std::size_t indexFrom(std::uint64_t number) const;
  /// Those in gaps count too.
  std::int64_t count() const { return std::ssize(list) + missing; }
  /// The one in which to look for slow growth.
  const Steps& wholeRun() const { return outline ? *outline : *this; }

  std::optional<std::size_t> indexAt(Moment moment) const;
  std::optional<std::uint64_t> numberAt(Moment moment) const;
  std::optional<Phase> phaseAt(Moment moment) const;
};

/// docs/findings.md gives the method.
Steps findSteps(const DeviceIndex& index);

/// The last step that ran to its end, without what followed it; all of the recording if it has no steps.
Range lastWholeStep(const Device& device, const Steps& steps);

/// For a device that does not show the program's loop itself: the steps of `leader`, placed by the clock. A
/// step in which the device has no event is an empty range. Its `own` backward passes and updates stay.
Steps followSteps(const DeviceIndex& index, const Steps& own, const Device& leader,
                  const Steps& leadersSteps);

}  // namespace tidemark
