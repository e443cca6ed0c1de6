#include "core/live/process/companion.h"

#include <boost/dll/runtime_symbol_info.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/base/errors.h"

namespace tidemark::live {

std::vector<char*> pointersTo(const std::vector<std::string>& command) {
  std::vector<char*> pointers(command.size() + 1);
  std::ranges::transform(command, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

pid_t startCompanion(std::vector<std::string> arguments, const std::filesystem::path& log,
                     const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), boost::dll::program_location().parent_path() / "tidemark");
  // posix_spawn can change the folder only from glibc 2.29 on.
  if (!folder.empty()) arguments.insert(arguments.begin(), {"/usr/bin/env", "-C", folder});
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.empty() ? "/dev/null" : log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, arguments[0].c_str(), &files, &attributes, pointersTo(arguments).data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw InputError(
        fmt::format("Cannot start {}: {}.", arguments[0], std::generic_category().message(error)));
  return pid;
}

}  // namespace tidemark::live
