#pragma once

#include "core/compare/comparison.h"

namespace tidemark {

/// What `tidemark diff` prints. It is safe to send to a terminal.
std::string comparisonText(const Comparison& comparison, const Both<std::string>& names);

/// What `tidemark diff --json` prints. Scripts rely on its keys, which docs/commands.md lists.
std::string comparisonJson(const Comparison& comparison, const Both<std::string>& names);

}  // namespace tidemark
