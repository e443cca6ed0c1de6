#pragma once

#include "core/findings/overview.h"

namespace tidemark {

/// What `tidemark summary --json` prints for several files. Scripts rely on its keys, which docs/commands.md
/// lists.
std::string overviewJson(const Overview& overview);

}  // namespace tidemark
