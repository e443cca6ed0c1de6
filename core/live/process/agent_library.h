#pragma once

#include <boost/dll/runtime_symbol_info.hpp>

#include <filesystem>

#include "core/base/errors.h"

namespace tidemark::live {

/// It lies in the same place, seen from the program, in a build and in every package.
inline std::filesystem::path agentLibrary() {
  const auto path =
      boost::dll::program_location().parent_path().parent_path() / "lib/tidemark/libtidemark_agent.so";
  if (!std::filesystem::exists(path)) throw InputError("Cannot record: " + path.string() + " is missing.");
  return path;
}

}  // namespace tidemark::live
