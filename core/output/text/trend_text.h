#pragma once

#include "core/output/text/prose.h"
#include "core/query/source.h"

namespace tidemark {

/// These lead with the holder where that is known, and else with the line.
Statement describeLeak(const Source& source, const Trend& trend);
Statement describeGrowingBlock(const Source& source, const Trend& trend);
Statement describeCycle(const Source& source, const Trend& trend);
/// For the summary of another device.
Statement describeGrowthElsewhere(const Source& there, const Trend& trend);

/// The three largest, as in "`model` 2.0 GiB, `outputs[*]` 1.1 GiB".
std::string listHolders(const Recording& recording, std::span<const HolderTotal> totals);

}  // namespace tidemark
