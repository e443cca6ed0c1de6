#pragma once

#include "core/findings/findings.h"
#include "core/output/html/names.h"
#include "core/query/excerpt.h"

namespace tidemark {

/// All that the page shows of one device; resources/report/data.js describes it.
/// A page's size is bounded, and `deviceCount` devices share it.
Json deviceData(const Excerpt& excerpt, std::size_t deviceCount, Names& names);

/// As the page's style sheet names it.
std::string_view toneOf(Severity severity);

}  // namespace tidemark
