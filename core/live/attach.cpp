#include "core/live/attach.h"

#include <fmt/format.h>
#include <poll.h>

#include "core/base/text.h"
#include "core/live/collector.h"
#include "core/live/process/agent_library.h"
#include "core/live/process/injector.h"
#include "core/live/process/signals.h"

namespace tidemark::live {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

bool askedToStop(const Signals& signals, std::chrono::milliseconds wait) {
  pollfd input{signals.input.number(), POLLIN, 0};
  poll(&input, 1, static_cast<int>(wait.count()));
  const auto signal = signals.next();
  return signal && signal->ssi_signo != SIGCHLD && signal->ssi_signo != SIGXFSZ;
}

Descriptor reachAgent(LocalProcess process, const Signals& signals) {
  const std::string name = agentSocketName(process.pid);
  Descriptor socket = connectTo(name);
  const bool loaded = contains(process.read("maps"), "libtidemark_agent");
  if (!socket && !loaded) injectLibrary(process, agentLibrary());
  for (const auto end = Clock::now() + 10s; !socket && Clock::now() < end && process.rss() > 0;
       socket = connectTo(name)) {
    if (askedToStop(signals, 2ms)) throw InputError("Interrupted.");
  }
  if (socket && trustedPeer(socket) == process.pid) return socket;
  if (process.rss() == 0) throw InputError("The process has ended.");
  throw InputError(
      loaded ? "The process has not allocated a tensor yet, or is a DataLoader worker."
             : "The process did not load the agent. If it is in a container, run Tidemark inside that.");
}

}  // namespace

bool attachAndRecord(pid_t pid, const RecordingOptions& options, std::optional<double> seconds) {
  const LocalProcess process{pid};
  if (process.rss() == 0) throw InputError(fmt::format("There is no process {}.", pid));
  if (!process.isOwn())
    throw InputError(fmt::format("Process {} is another user's. Only its own user can attach.", pid));
  if (!process.usesTorch())
    throw InputError(
        fmt::format("Process {} has not loaded PyTorch. 'tidemark attach' lists those that have.", pid));
  checkRecordingOutput(options.output);
  const Signals signals;
  std::optional<Outcome> outcome;
  {
    const auto chooseTarget = [&](std::optional<Rank> rank) {
      return Target{options.output, rank ? fmt::format("rank{}", rank->rank) : fmt::format("pid{}", pid)};
    };
    const Collector collector(
        reachAgent(process, signals), process, options,
        {.chooseTarget = chooseTarget, .ended = [&](const auto& ended) { outcome = ended; }});
    const auto began = Clock::now();
    while (!collector.finished() && !askedToStop(signals, 10ms) &&
           !(seconds && Clock::now() - began >= *seconds * 1s)) {
    }
    signals.obeyAfterGrace();
  }
  if (!outcome) {
    throw InputError(
        fmt::format("Process {} did not answer: it is already being recorded, is stopped, or holds the agent "
                    "of another version of Tidemark.",
                    pid));
  }
  if (outcome->isDataLoaderWorker) throw InputError(fmt::format("Process {} is a DataLoader worker.", pid));
  if (outcome->wroteAll) options.tell(outcome->describe());
  return outcome->wroteAll;
}

}  // namespace tidemark::live
