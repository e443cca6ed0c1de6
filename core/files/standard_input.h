#pragma once

#include <string>

namespace tidemark::live {

/// A pipe or socket, as opposed to a file or terminal.
bool standardInputIsStream();

/// Waits for the first `count` bytes, and leaves them to be read again.
std::string peekStandardInput(std::size_t count);

}  // namespace tidemark::live
