#pragma once

#include "core/analysis/advice/advice.h"

namespace tidemark {

/// Advice to recompute the activations of a module, or of a repeated group such as `layers.*`.
std::vector<Advice> findCheckpoints(const Evidence& evidence);

}  // namespace tidemark
