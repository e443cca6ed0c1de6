#pragma once

#include "core/findings/overview.h"
#include "core/output/text/prose.h"

namespace tidemark {

Statement describe(const Overview& overview, const Overview::Finding& finding);
/// "outlier, out of memory" and the like; often empty.
std::string remarksOn(const Overview& overview, std::size_t member);
/// A line for each reason, which names the files that were skipped for it.
std::vector<std::string> describeSkipped(const Overview& overview);

/// What `tidemark summary` prints for several files. It is safe to send to a terminal.
std::string overviewText(const Overview& overview);

}  // namespace tidemark
