#pragma once

#include "core/analysis/source.h"

namespace tidemark {

/// Each frame's file without what says whose it is and where it lives: an installed file from
/// "site-packages/" on, and a project's from the project's folder on.
std::vector<std::string> shortPaths(const Source& source);

}  // namespace tidemark
