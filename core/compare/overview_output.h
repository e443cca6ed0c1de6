#pragma once

#include "core/compare/overview.h"

namespace tidemark {

/// What `tidemark summary` prints for several files. It is safe to send to a terminal.
std::string overviewText(const Overview& overview);

/// The same with --json. Scripts rely on its keys, which docs/commands.md lists.
std::string overviewJson(const Overview& overview);

}  // namespace tidemark
