#pragma once

#include "core/index/device_index.h"

namespace tidemark {

/// Replaces guesses where the recording says more: by a block's holder, its name, or its stated category.
void applyKnownCategories(const DeviceIndex& index, std::vector<Category>& categories);

}  // namespace tidemark
