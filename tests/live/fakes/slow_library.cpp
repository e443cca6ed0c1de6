// While it is being loaded, and so holds the loader's lock, it waits for a byte of input and then forks.

#include <sys/wait.h>
#include <unistd.h>

#include <string_view>

namespace {

[[gnu::constructor]] void waitAndFork() {
  constexpr std::string_view kMessage = "loading\n";
  char byte = 0;
  if (write(STDOUT_FILENO, kMessage.data(), kMessage.size()) < 0 || read(STDIN_FILENO, &byte, 1) != 1)
    _exit(1);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
}

}  // namespace
