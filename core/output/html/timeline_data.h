#pragma once

#include "core/output/html/names.h"
#include "core/query/excerpt.h"

namespace tidemark {

/// What resources/report/timeline.js draws, with about `budget` changes at most.
Json timelineData(const Excerpt& excerpt, std::size_t budget, Names& names);

}  // namespace tidemark
