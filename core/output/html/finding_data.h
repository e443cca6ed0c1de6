#pragma once

#include "core/findings/findings.h"
#include "core/output/html/timeline_data.h"
#include "core/output/text/finding_text.h"

namespace tidemark {

/// A finding that points at nothing.
Json findingData(const Statement& statement, Severity severity);

/// A device's findings, each with the blocks that it is about. Those need a `timeline`, which may be null.
Json findingsData(const Excerpt& excerpt, const Summary& summary, const TimelineData* timeline, Names& names);

}  // namespace tidemark
