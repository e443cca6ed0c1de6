#include "core/live/process/signals.h"

#include <poll.h>
#include <sys/resource.h>

#include <string_view>
#include <thread>

namespace tidemark::live {

void Signals::obeyAfterGrace() const {
  while (next()) {
  }
  std::thread([] {
    sigset_t ending;
    sigemptyset(&ending);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&ending, signal);
    int signal = 0;
    sigwait(&ending, &signal);
    std::this_thread::sleep_for(std::chrono::seconds(3));
    constexpr std::string_view kMessage = "tidemark: Stopped before the recording was all written.\n";
    // Standard error may be the output that has stalled.
    if (pollfd errors{STDERR_FILENO, POLLOUT, 0}; poll(&errors, 1, 0) > 0)
      std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    dieOf(signal);
  }).detach();
}

void dieOf(int signal) {
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  std::ignore = std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  std::ignore = std::raise(signal);
}

}  // namespace tidemark::live
