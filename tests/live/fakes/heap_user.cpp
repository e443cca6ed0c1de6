// Leaks 256 KiB of small blocks a step, while other threads allocate and the process forks. Like Debian's
// Python, it is not position-independent and takes the address of malloc(), which gives it a stub of that
// name.
#include <c10/core/impl/alloc_cpu.h>
#include <sys/wait.h>
#include <tidemark/tidemark.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

void* (*volatile allocate)(std::size_t) = nullptr;
void (*volatile release)(void*) = nullptr;

void churn(const std::stop_token& stop) {
  for (std::size_t turn = 0; !stop.stop_requested(); ++turn) release(allocate(turn % 100'000));
}

bool forksAndAllocates() {
  const pid_t child = fork();
  if (child == 0) {
    release(allocate(1 << 20));
    _exit(0);
  }
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main() {
  allocate = std::malloc;
  release = std::free;
  const std::jthread other(churn);
  std::vector<std::string> kept;
  for (int step = 0; step < 200; ++step) {
    c10::free_cpu(c10::alloc_cpu(1024));
    for (int block = 0; block < 256; ++block) kept.emplace_back(1023, 'x');
    if (!forksAndAllocates()) return 1;
    tidemark::endStep();
  }
  _exit(0);
}
