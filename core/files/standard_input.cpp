#include "core/files/standard_input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <thread>

namespace tidemark::live {

bool standardInputIsStream() {
  struct stat status{};
  return fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

std::string peekStandardInput(std::size_t count) {
  std::string start;
  for (char byte = 0; start.size() < count && read(STDIN_FILENO, &byte, 1) == 1;) start += byte;
  // A pipe takes nothing back, so a second one, which starts with these bytes, takes its place.
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  std::thread([from = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), to = ends[1], buffer = start]() mutable {
    ssize_t size = std::ssize(buffer);
    buffer.resize(std::size_t{1} << 16);
    while (size > 0 && write(to, buffer.data(), size) == size)
      size = read(from, buffer.data(), buffer.size());
    close(from);
    close(to);
  }).detach();
  dup2(ends[0], STDIN_FILENO);
  close(ends[0]);
  return start;
}

}  // namespace tidemark::live
