#pragma once

#include <filesystem>

#include "core/live/process/processes.h"

namespace tidemark::live {

/// Makes a running process call dlopen() on `library`, without waiting for that. Throws InputError.
void injectLibrary(LocalProcess process, const std::filesystem::path& library);

}  // namespace tidemark::live
