#pragma once

#include "core/index/device_index.h"

namespace tidemark {

/// Each frame's file without what says whose it is and where it lives: an installed file from
/// "site-packages/" on, and a project's from below the project's folder.
std::vector<std::string> shortPaths(const DeviceIndex& index);

/// Any text, with each absolute path in it cut down to the name of its file.
std::string withoutFolders(std::string_view text);

}  // namespace tidemark
