#pragma once

#include "core/findings/gate.h"

namespace tidemark {

/// What `tidemark check --json` prints. Scripts rely on its keys, which docs/commands.md lists.
std::string verdictsJson(const Gate& gate, std::span<const Verdict> verdicts);

}  // namespace tidemark
