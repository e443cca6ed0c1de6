#pragma once

#include <string_view>

namespace tidemark {

/// icons/tidemark.svg as a PNG, which Qt reads without a plugin.
std::string_view applicationIcon();

}  // namespace tidemark
