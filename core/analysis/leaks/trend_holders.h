#pragma once

#include "core/analysis/leaks/growth.h"

namespace tidemark {

/// Finds what holds each trend's blocks, and makes one trend of those that have the same holder.
void addHolders(const DeviceIndex& index, const Steps& steps, Growth& growth);

/// Whether one container, which has a name, holds most of both.
bool haveOneHolder(const Recording& recording, const Trend& one, const Trend& other);

/// What the holders of these trends gain in a step.
std::vector<HolderTotal> growthByHolder(std::span<const Trend* const> trends);

}  // namespace tidemark
