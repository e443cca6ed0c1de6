#include "core/live/launch.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <future>
#include <list>
#include <random>

#include "core/base/text.h"
#include "core/live/collector.h"
#include "core/live/job_files.h"
#include "core/live/process/agent_library.h"
#include "core/live/process/companion.h"
#include "core/live/process/signal_witness.h"

namespace tidemark::live {
namespace {

using namespace std::chrono_literals;

void addToList(const char* variable, const std::string& entry) {
  // After the user's own: a sanitizer's library must come first.
  const char* before = std::getenv(variable);
  setenv(variable, (before && *before ? before + (":" + entry) : entry).c_str(), 1);
}

void preloadAgent(const std::string& launcher) {
  std::filesystem::path library = agentLibrary();
  if (contains(library.string(), " ")) {  // LD_PRELOAD is split at spaces
    addToList("LD_LIBRARY_PATH", library.parent_path());
    library = library.filename();
  }
  addToList("LD_PRELOAD", library);
  setenv(kLauncherVariable, launcher.c_str(), 1);
}

/// As a shell has it.
int failToStart(const std::string& program, int error, const RecordingOptions& options) {
  options.tell(fmt::format("Cannot start {}: {}.", program, std::generic_category().message(error)));
  return error == ENOENT ? 127 : 126;
}

int exitLike(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  dieOf(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

/// The recordings of one command. Its destructor waits until they are whole.
class Recordings {
 public:
  Recordings(const RecordingOptions& options, JobFiles& files, std::function<bool()> crashed)
      : options_(options), files_(files), crashed_(std::move(crashed)) {}

  /// Closing the socket instead leaves that process on standby.
  void offer(Descriptor socket) {
    const std::optional<pid_t> pid = trustedPeer(socket);
    if (!pid || detached_) return;
    const LocalProcess process{*pid};
    if (process.isLauncher()) return;
    collectors_.remove_if([](const Collector& collector) { return collector.finished(); });
    collectors_.emplace_back(
        std::move(socket), process, options_,
        Collector::Callbacks{std::bind_front(&JobFiles::targetOf, &files_, *pid), crashed_,
                             std::bind_front(&JobFiles::ended, &files_, *pid)});
  }

  void detach() {
    detached_ = true;
    for (Collector& collector : collectors_) collector.detach();
  }

 private:
  const RecordingOptions& options_;
  JobFiles& files_;
  std::function<bool()> crashed_;
  std::list<Collector> collectors_;
  bool detached_ = false;
};

bool isOwedTo(pid_t trainer, const signalfd_siginfo& signal, const SignalWitness& witness) {
  const auto number = static_cast<int>(signal.ssi_signo);
  const auto sender = static_cast<pid_t>(signal.ssi_pid);
  // Such as SIGCHLD and SIGPIPE, which are about this process itself.
  const bool isOwn = signal.ssi_code > SI_USER ? signal.ssi_code != SI_KERNEL : sender == getpid();
  if (isOwn) return false;
  const bool reachedGroup = witness.alsoReceived(number);
  const bool reachedTrainer = reachedGroup && getpgid(trainer) == getpgrp();
  return sender != trainer && !reachedTrainer;
}

/// Until the trainer ends; returns its status.
int superviseTrainer(pid_t trainer, const Descriptor& listener, const Signals& signals,
                     const SignalWitness& witness, Recordings& recordings) {
  int status = 0;
  while (waitpid(trainer, &status, WNOHANG) == 0) {
    std::array<pollfd, 2> inputs{{{listener.number(), POLLIN, 0}, {signals.input.number(), POLLIN, 0}}};
    poll(inputs.data(), inputs.size(), -1);
    if (inputs[0].revents != 0)
      recordings.offer(Descriptor(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC)));
    while (const auto signal = signals.next()) {
      const auto number = static_cast<int>(signal->ssi_signo);
      if (number == detachSignal()) {
        recordings.detach();
      } else if (isOwedTo(trainer, *signal, witness)) {
        kill(trainer, number);
      }
    }
  }
  return status;
}

}  // namespace

int launchAndRecord(const std::vector<std::string>& command, const RecordingOptions& options) {
  if (baseName(command.front()) == "srun") {
    throw InputError(
        "Each node needs a recorder of its own, so put srun first: srun ... tidemark run -- COMMAND");
  }
  if (options.output == "-")
    throw InputError(
        "Standard output is the trainer's. Record to a file, and follow it with 'tail -c +1 -F FILE | "
        "tidemark -'.");
  checkRecordingOutput(options.output);
  std::random_device random;
  const std::string launcher = fmt::format("tidemark-run-{:x}{:x}", random(), random());
  Descriptor listener = listenOn(launcher);
  if (!listener) throw std::system_error(errno, std::generic_category(), "Cannot open a local socket");
  preloadAgent(launcher);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, no status is kept
  const Signals signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals.maskBefore);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  JobFiles files(options, LocalProcess{getpid()}.rank());
  pid_t trainer = 0;
  if (const int error = posix_spawnp(&trainer, command[0].c_str(), nullptr, &attributes,
                                     pointersTo(command).data(), environ)) {
    const int status = failToStart(command[0], error, options);
    files.tellOfOldFiles();
    return status;
  }
  allowManyDescriptors();  // the trainer has started, and keeps its own limit
  std::promise<int> ended;
  const std::shared_future<int> status = ended.get_future().share();
  {
    // A launcher takes a while to follow a rank that failed.
    Recordings recordings(options, files, [status] {
      return status.wait_for(60s) == std::future_status::ready && status.get() != 0;
    });
    ended.set_value(
        superviseTrainer(trainer, listener, signals, SignalWitness(signals, command), recordings));
    listener = Descriptor();  // or a process that outlives the command would wait for an answer
    signals.obeyAfterGrace();
    recordings.detach();
  }
  files.settle(trainer);
  return exitLike(status.get());
}

int launchOnStandby(const std::vector<std::string>& command, const RecordingOptions& options) {
  preloadAgent("");
  execvp(command[0].c_str(), pointersTo(command).data());
  return failToStart(command[0], errno, options);
}

}  // namespace tidemark::live
