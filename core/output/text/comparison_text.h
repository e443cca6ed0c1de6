#pragma once

#include "core/findings/comparison.h"

namespace tidemark {

/// "larger blocks", "more blocks", "new", "gone" and the like; empty if nothing changed.
std::string_view describeChange(const Both<Amount>& amounts);

/// A sentence or two on what changed most.
std::string describeComparison(const Comparison& comparison);

/// What limits the comparison, such as a recording without history.
std::vector<std::string> notesOn(const Comparison& comparison);

/// What `tidemark diff` prints. It is safe to send to a terminal.
std::string comparisonText(const Comparison& comparison, const Both<std::string>& names);

}  // namespace tidemark
