#pragma once

#include "core/analysis/batch/fit.h"

namespace tidemark {

/// In a few sentences.
std::string describeFit(const Fit& fit);
std::string fitJson(const Fit& fit);

}  // namespace tidemark
