#pragma once

#include "core/findings/plan.h"
#include "core/output/json/json.h"

namespace tidemark {

Json adviceJson(const Source& source, const Advice& advice);

/// As `tidemark advise --json` prints it.
std::string planJson(const Source& source, const Plan& plan);

}  // namespace tidemark
