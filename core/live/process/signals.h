#pragma once

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "core/base/descriptor.h"

namespace tidemark::live {

/// Stops a recording without touching the trainer. Every ordinary signal is the trainer's.
inline int detachSignal() {
  return SIGRTMIN;
}

/// Takes this process's signals as input. Make it before any thread starts.
class Signals {
 public:
  Signals() {
    sigset_t taken;
    sigemptyset(&taken);
    // SIGPIPE and SIGXFSZ become errors of the call that caused them.
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD, SIGPIPE,
                             SIGXFSZ, detachSignal()})
      sigaddset(&taken, signal);
    pthread_sigmask(SIG_BLOCK, &taken, &maskBefore);
    input = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  }

  std::optional<signalfd_siginfo> next() const {
    signalfd_siginfo signal{};
    return read(input.number(), &signal, sizeof signal) == sizeof signal ? std::optional(signal)
                                                                         : std::nullopt;
  }

  /// For when all that is left is to finish the files, which a stalled output can hold up for ever. From now
  /// on, a signal that asks this process to end does end it, if it is still there a few seconds later.
  void obeyAfterGrace() const;

  sigset_t maskBefore{};
  Descriptor input;
};

/// Ends this process as if it had not caught the signal.
void dieOf(int signal);

}  // namespace tidemark::live
