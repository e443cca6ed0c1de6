#pragma once

#include "core/analysis/advice/advice.h"

/// Advice on how a loop calls the model and the optimizer.
namespace tidemark {

std::vector<Advice> findNeedlessAutograd(const Evidence& evidence);
std::vector<Advice> findKeptGradients(const Evidence& evidence);
std::vector<Advice> findForeachTemporaries(const Evidence& evidence);

}  // namespace tidemark
