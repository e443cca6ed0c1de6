#pragma once

#include <filesystem>

#include "core/query/view.h"

namespace tidemark::test {

/// A file under tests/data.
std::filesystem::path dataPath(std::string_view name);
std::shared_ptr<const Recording> openData(std::string_view name);
/// Of the busiest device.
std::shared_ptr<const View> viewOf(const std::shared_ptr<const Recording>& recording,
                                   std::string_view filter = {});

}  // namespace tidemark::test
