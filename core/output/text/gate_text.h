#pragma once

#include "core/findings/gate.h"

namespace tidemark {

/// "max-peak", as the option is called.
std::string_view keyOf(Verdict::Rule rule);
std::string_view keyOf(Verdict::Outcome outcome);
std::string describe(const Gate& gate, const Verdict& verdict);

/// What `tidemark check` prints. It is safe to send to a terminal.
std::string verdictsText(const Gate& gate, std::span<const Verdict> verdicts);

}  // namespace tidemark
