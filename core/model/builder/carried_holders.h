#pragma once

#include "core/model/recording.h"

namespace tidemark {

/// Searches for holders are few, so most blocks of a leak are never seen. This gives a block that lingers the
/// holder which searches found for the lingering blocks from the same place, if they agree on one.
void carryHolders(const std::vector<Context>& contexts, Device& device);

}  // namespace tidemark
