#pragma once

#include <cstdint>
#include <string_view>

namespace tidemark {

/// The source line of an instruction, from its code object's line table; 0 if it has none.
/// `pythonVersion` is as in `sys.hexversion`.
int pythonLine(std::uint32_t pythonVersion, std::string_view table, int firstLine, std::int64_t offset);

}  // namespace tidemark
