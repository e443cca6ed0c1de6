#pragma once

#include "core/findings/overview.h"
#include "core/output/json/json.h"

namespace tidemark {

/// The table of files. `detailed` has the files that the page holds whole, in the page's order.
Json overviewData(const Overview& overview, const std::vector<std::filesystem::path>& detailed);

/// The other files that a page about `member` should hold whole: odd ones first, and a bounded number.
std::vector<std::filesystem::path> filesBeside(const Overview& overview, std::size_t member);

}  // namespace tidemark
