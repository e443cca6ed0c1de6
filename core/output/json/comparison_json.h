#pragma once

#include "core/findings/comparison.h"

namespace tidemark {

/// What `tidemark diff --json` prints. Scripts rely on its keys, which docs/commands.md lists.
std::string comparisonJson(const Comparison& comparison, const Both<std::string>& names);

}  // namespace tidemark
