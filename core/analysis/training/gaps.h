#pragma once

#include "core/analysis/training/steps.h"

/// The steps of a long run, of which the file has only some. These do nothing to one that has them all.
namespace tidemark {

/// The events that stand for a gap are in no step, and in no phase.
void keepOutOfGaps(const Device& device, std::vector<Range>& steps);
void keepOutOfGaps(const Device& device, std::vector<PhaseSpan>& phases);

/// Gives the steps their numbers in the whole run, and makes the outline.
void numberAcrossGaps(const DeviceIndex& index, Steps& steps);
/// Both of the above, for a device that has the steps of another.
void followAcrossGaps(const Device& device, const Steps& leaders, Steps& steps);

}  // namespace tidemark
