#include "core/live/attach.h"

#include <fmt/format.h>
#include <poll.h>

#include <list>

#include "core/base/text.h"
#include "core/live/collector.h"
#include "core/live/job_files.h"
#include "core/live/process/agent_library.h"
#include "core/live/process/injector.h"
#include "core/live/process/signals.h"

namespace tidemark::live {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Interrupted : InputError {
  Interrupted() : InputError("Interrupted.") {}
};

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
    if (askedToStop(signals, 2ms)) throw Interrupted();
  }
  if (socket && trustedPeer(socket) == process.pid) return socket;
  if (process.rss() == 0) throw InputError("The process has ended.");
  throw InputError(
      loaded ? "The process has not allocated a tensor yet, or is a DataLoader worker."
             : "The process did not load the agent. If it is in a container, run Tidemark inside that.");
}

std::vector<LocalProcess> trainersMeantBy(LocalProcess process) {
  if (process.rss() == 0) throw InputError(fmt::format("There is no process {}.", process.pid));
  if (!process.isOwn())
    throw InputError(fmt::format("Process {} is another user's. Only its own user can attach.", process.pid));
  if (process.isLauncher()) {
    const std::vector<LocalProcess> ranks = ranksOf(process);
    if (ranks.empty())
      throw InputError(fmt::format("Process {} is a launcher, and none of its ranks has loaded PyTorch yet.",
                                   process.pid));
    return ranks;
  }
  if (!process.usesTorch())
    throw InputError(fmt::format(
        "Process {} has not loaded PyTorch. 'tidemark attach' lists those that have.", process.pid));
  return {process};
}

void waitForEnd(const std::list<Collector>& collectors, const Signals& signals,
                std::optional<double> seconds) {
  const auto began = Clock::now();
  while (!std::ranges::all_of(collectors, &Collector::finished) && !askedToStop(signals, 10ms) &&
         !(seconds && Clock::now() - began >= *seconds * 1s)) {
  }
  signals.obeyAfterGrace();
}

bool recordOne(LocalProcess process, const RecordingOptions& options, std::optional<double> seconds) {
  const pid_t pid = process.pid;
  const Signals signals;
  std::optional<Outcome> outcome;
  {
    const auto chooseTarget = [&](std::optional<Rank> rank) {
      return Target{options.output, rank ? fmt::format("rank{}", rank->rank) : fmt::format("pid{}", pid)};
    };
    std::list<Collector> collectors;
    collectors.emplace_back(reachAgent(process, signals), process, options,
                            Collector::Callbacks{.chooseTarget = chooseTarget,
                                                 .ended = [&](const auto& ended) { outcome = ended; }});
    waitForEnd(collectors, signals, seconds);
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

/// Their files are named as those of `tidemark run` are.
bool recordSeveral(const std::vector<LocalProcess>& processes, const RecordingOptions& options,
                   std::optional<double> seconds) {
  if (options.output == "-")
    throw InputError("Standard output can take only one process. Name a file with -o.");
  allowManyDescriptors();
  const Signals signals;
  JobFiles files(options, std::nullopt);
  std::atomic<std::size_t> written = 0;
  {
    std::list<Collector> collectors;
    for (const LocalProcess process : processes) {
      const auto ended = [&, pid = process.pid](const std::optional<Outcome>& outcome) {
        written += outcome && outcome->wroteAll;
        files.ended(pid, outcome);
      };
      try {
        collectors.emplace_back(
            reachAgent(process, signals), process, options,
            Collector::Callbacks{.chooseTarget = std::bind_front(&JobFiles::targetOf, &files, process.pid),
                                 .ended = ended});
      } catch (const Interrupted&) {
        seconds = 0;
        break;
      } catch (const InputError& error) {
        options.tell(fmt::format("Process {} is not recorded. {}", process.pid, error.what()));
      }
    }
    waitForEnd(collectors, signals, seconds);
    for (Collector& collector : collectors) collector.detach();
    if (collectors.empty()) {
      files.tellOfOldFiles();
      return false;
    }
  }
  files.settle(0);
  return written == processes.size();
}

}  // namespace

bool attachAndRecord(const std::vector<pid_t>& pids, const RecordingOptions& options,
                     std::optional<double> seconds) {
  std::vector<LocalProcess> processes;
  for (const pid_t pid : pids) processes.append_range(trainersMeantBy({pid}));
  std::ranges::sort(processes, {}, &LocalProcess::pid);
  processes.erase(std::ranges::unique(processes, {}, &LocalProcess::pid).begin(), processes.end());
  checkRecordingOutput(options.output);
  return processes.size() == 1 ? recordOne(processes.front(), options, seconds)
                               : recordSeveral(processes, options, seconds);
}

}  // namespace tidemark::live
