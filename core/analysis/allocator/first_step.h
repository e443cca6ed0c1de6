#pragma once

#include "core/index/device_index.h"

namespace tidemark {

/// How a training job is likely to have begun, whose recording starts later. It makes its parameters, and
/// then runs a step, whose update puts the optimizer's state into the gaps that the activations have left.
struct FirstStep {
  /// Older blocks that last: those from before the step, and those from its update. Each is in the model's
  /// order.
  std::vector<BlockId> setUp;
  std::vector<BlockId> state;
  /// cuBLAS makes a second workspace for the thread of the backward pass, at about its first gradient.
  std::vector<BlockId> workspaces;
  Moment firstGradient = 0;
  /// A recorded step that stands in for it.
  Range step;
  Moment update = 0;
  /// The other recorded steps are like it, so those before the recording are likely to have been too.
  bool isTypical = false;
};

/// Empty unless an optimizer's state is older than the recording.
std::optional<FirstStep> inferFirstStep(const DeviceIndex& index);

}  // namespace tidemark
