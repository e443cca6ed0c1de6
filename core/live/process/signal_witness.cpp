#include "core/live/process/signal_witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <chrono>
#include <span>

#include "core/live/process/processes.h"

namespace tidemark::live {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Blanks what comes before the trainer's command, so that a search for Tidemark does not find this process.
void poseAs(const std::vector<std::string>& command) {
  constexpr const char* kName = "signal-witness";
  prctl(PR_SET_NAME, kName);
  std::ptrdiff_t length = std::ssize(LocalProcess{getpid()}.read("cmdline"));
  for (const std::string& word : command) length -= std::ssize(word) + 1;
  const std::span before(program_invocation_name, std::max<std::ptrdiff_t>(length - 1, 0));
  std::ranges::fill(before, ' ');
  std::string_view(kName).copy(before.data(), before.size());
}

/// Each signal that it receives answers one question about that signal.
[[noreturn]] void testify(const Signals& signals, const Descriptor& socket) {
  std::array<std::optional<Clock::time_point>, NSIG> received;
  const auto listen = [&](int other, std::chrono::milliseconds wait) {
    std::array<pollfd, 2> inputs{{{signals.input.number(), POLLIN, 0}, {other, POLLIN, 0}}};
    poll(inputs.data(), inputs.size(), static_cast<int>(wait.count()));
    while (const auto signal = signals.next()) received[signal->ssi_signo] = Clock::now();
    return inputs[1].revents != 0;
  };
  for (std::uint8_t asked = 0;;) {
    if (!listen(socket.number(), -1ms)) continue;
    if (read(socket.number(), &asked, 1) != 1) _exit(0);
    // An old one was sent to this process and not to the one that asks.
    if (received[asked] < Clock::now() - 2s) received[asked].reset();
    for (const auto end = Clock::now() + 50ms; !received[asked] && Clock::now() < end;) listen(-1, 5ms);
    const bool answer = std::exchange(received[asked], std::nullopt).has_value();
    send(socket.number(), &answer, sizeof answer, MSG_NOSIGNAL);
  }
}

}  // namespace

SignalWitness::SignalWitness(const Signals& signals, const std::vector<std::string>& command) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  socket_ = Descriptor(ends[0]);
  const Descriptor itsEnd(ends[1]);
  const timeval patience{.tv_sec = 2};
  setsockopt(socket_.number(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  pid_ = socket_ ? fork() : -1;
  if (pid_ != 0) return;
  socket_ = Descriptor();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
  poseAs(command);
  testify(signals, itsEnd);
}

SignalWitness::~SignalWitness() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::alsoReceived(int signal) const {
  const auto asked = static_cast<std::uint8_t>(signal);
  bool answer = false;
  while (recv(socket_.number(), &answer, sizeof answer, MSG_DONTWAIT) > 0) {
  }  // one that came too late
  return send(socket_.number(), &asked, 1, MSG_NOSIGNAL) == 1 &&
         TEMP_FAILURE_RETRY(recv(socket_.number(), &answer, sizeof answer, 0)) == 1 && answer;
}

}  // namespace tidemark::live
