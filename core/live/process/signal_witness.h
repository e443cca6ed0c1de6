#pragma once

#include <string>
#include <vector>

#include "core/live/process/signals.h"

namespace tidemark::live {

/// Tells a signal that was sent to `tidemark run` alone, and must be passed on, from one that the trainer got
/// too, because it was sent to the process group, to the whole job or by pkill.
///
/// A signal does not say how it was addressed. So this is a process that does nothing but stand where the
/// trainer stands: in its group, and with its command line.
class SignalWitness {
 public:
  /// It forks, so make it before any thread starts. `command` is the end of this process's command line.
  SignalWitness(const Signals& signals, const std::vector<std::string>& command);
  SignalWitness(const SignalWitness&) = delete;
  ~SignalWitness();

  /// Waits a moment, since a scheduler signals the processes of a job one after the other.
  bool alsoReceived(int signal) const;

 private:
  Descriptor socket_;
  pid_t pid_ = 0;
};

}  // namespace tidemark::live
