#pragma once

#include <span>

#include "core/output/html/names.h"

namespace tidemark {

/// By stack: its number in the page, if some of `blocks` have it. Only the largest keep their own. The rest
/// are merged, and the page is told their files and functions, so that its filter can still judge them.
std::vector<int> numberStacks(const Source& source, std::span<const BlockId> blocks, Names& names);

}  // namespace tidemark
