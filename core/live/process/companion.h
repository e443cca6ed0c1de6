#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace tidemark::live {

/// Starts another `tidemark` in a session of its own, so that it outlives this process and its terminal.
/// Its output goes to `log`, and it runs in `folder`, where those are given. Throws InputError.
pid_t startCompanion(std::vector<std::string> arguments, const std::filesystem::path& log = {},
                     const std::filesystem::path& folder = {});

/// The arguments of a command as exec takes them.
std::vector<char*> pointersTo(const std::vector<std::string>& command);

}  // namespace tidemark::live
