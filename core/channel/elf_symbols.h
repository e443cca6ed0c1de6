#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark::live {

/// For each prefix, the addresses within a binary of its functions whose names start so, exported or not.
/// A prefix that ends in NUL is a whole name.
std::vector<std::vector<std::uint64_t>> findFunctions(const std::string& path,
                                                      const std::vector<std::string_view>& prefixes);

}  // namespace tidemark::live
