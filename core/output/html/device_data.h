#pragma once

#include "core/output/html/names.h"
#include "core/query/excerpt.h"

namespace tidemark {

/// All that the page shows of one device; resources/report/data.js describes it.
/// A page's size is bounded, and `sharers` devices share it.
Json deviceData(const Excerpt& excerpt, std::size_t sharers, Names& names);

}  // namespace tidemark
