#pragma once

#include "core/analysis/advice/advice.h"

/// Advice to let go of tensors that no operator needs any more.
namespace tidemark {

std::vector<Advice> findLastUses(const Evidence& evidence);
std::vector<Advice> findUnusedMemory(const Evidence& evidence);

}  // namespace tidemark
