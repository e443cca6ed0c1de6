#pragma once

#include "core/analysis/advice/advice.h"

namespace tidemark {

/// What would lower the peak, best first. docs/advice.md gives the rules.
std::vector<Advice> findAdvice(const DeviceIndex& index, const Steps& steps,
                               std::span<const Category> categories);

/// Of two that change the same block, only the first counts.
Rewrite combine(std::span<const Advice* const> advice);
/// All but the later ways to checkpoint.
std::vector<const Advice*> compatibleAmong(std::span<const Advice* const> advice);

}  // namespace tidemark
