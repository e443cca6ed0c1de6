#pragma once

#include "core/output/json/json.h"
#include "core/query/excerpt.h"

namespace tidemark {

/// The columns, and the tables among which the reader chooses. There are none if no module was called.
Json modulesData(const Excerpt& excerpt);

}  // namespace tidemark
