#pragma once

#include "core/findings/summary.h"

namespace tidemark {

/// What `tidemark summary --json` prints. Scripts rely on its keys, which docs/commands.md lists.
std::string summaryJson(const Recording& recording, std::span<const Summary> devices);

}  // namespace tidemark
