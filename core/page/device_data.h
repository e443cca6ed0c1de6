#pragma once

#include "core/compare/excerpt.h"
#include "core/page/names.h"

namespace tidemark {

/// All that the page shows of one device; resources/report/data.js describes it.
/// A page's size is bounded, and `deviceCount` devices share it.
Json deviceData(const Excerpt& excerpt, std::size_t deviceCount, Names& names);

}  // namespace tidemark
