#include "core/live/launch.h"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <future>
#include <list>
#include <random>

#include "core/base/text.h"
#include "core/live/agent_library.h"
#include "core/live/collector.h"
#include "core/live/companion.h"
#include "core/live/signals.h"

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
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, WTERMSIG(status));
  std::ignore = std::signal(WTERMSIG(status), SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  std::ignore = std::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

/// The recordings of one command.
class Recordings {
 public:
  Recordings(const RecordingOptions& options, Collector::Crashed crashed)
      : options_(options), crashed_(std::move(crashed)) {}

  /// Closing the socket instead leaves that process on standby.
  void offer(Descriptor socket) {
    const std::optional<pid_t> pid = trustedPeer(socket);
    if (!pid || detached_) return;
    const LocalProcess process{*pid};
    if (process.isLauncher()) return;
    offered_ = true;
    const std::optional<int> rank = process.rank();
    if (!options_.ranks.empty() && !options_.ranks.contains(rank.value_or(0))) return;
    collectors_.remove_if([](const Collector& collector) { return collector.finished(); });
    collectors_.emplace_back(std::move(socket), process, options_, targetOf(process, rank), crashed_);
  }

  void detach() {
    detached_ = true;
    for (Collector& collector : collectors_) collector.detach();
  }

  bool anyOffered() const { return offered_; }

 private:
  Target targetOf(LocalProcess process, std::optional<int> rank) {
    const bool firstOfRank = ranks_.insert(rank).second;
    std::string who = rank ? fmt::format("rank{}", *rank) : "";
    if (!firstOfRank || !rank) who += fmt::format("{}pid{}", rank ? "." : "", process.pid);
    std::filesystem::path path = options_.output;
    // Nodes share a folder but know nothing of each other, so a rank among several never takes the plain
    // name.
    if ((rank && process.mayHavePeers()) || std::exchange(plainNameTaken_, true)) {
      path.replace_extension(who + (path.has_extension() ? path.extension().string() : ".tidemark"));
    } else if (!rank) {
      who = "rank0";
    }
    return {path, who, rank.value_or(0)};
  }

  const RecordingOptions& options_;
  Collector::Crashed crashed_;
  std::list<Collector> collectors_;
  std::set<std::optional<int>> ranks_;
  bool plainNameTaken_ = false;
  bool offered_ = false;
  bool detached_ = false;
};

/// Until the trainer ends; returns its status.
int superviseTrainer(pid_t trainer, const Descriptor& listener, const Signals& signals,
                     Recordings& recordings) {
  int status = 0;
  while (waitpid(trainer, &status, WNOHANG) == 0) {
    std::array<pollfd, 2> inputs{{{listener.number(), POLLIN, 0}, {signals.input.number(), POLLIN, 0}}};
    poll(inputs.data(), inputs.size(), -1);
    if (inputs[0].revents != 0)
      recordings.offer(Descriptor(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC)));
    while (const auto signal = signals.next()) {
      const auto number = static_cast<int>(signal->ssi_signo);
      // What the terminal sends reaches the trainer too, and what this process causes is its own.
      const bool sent = signal->ssi_code <= SI_USER && static_cast<pid_t>(signal->ssi_pid) != getpid() &&
                        static_cast<pid_t>(signal->ssi_pid) != trainer;
      if (number == detachSignal()) {
        recordings.detach();
      } else if (sent || (number == SIGHUP && getsid(0) == getpid())) {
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
  checkOutput(options.output);
  std::random_device random;
  const std::string launcher = fmt::format("tidemark-run-{:x}{:x}", random(), random());
  const Descriptor listener = listenOn(launcher);
  if (!listener) throw std::system_error(errno, std::generic_category(), "Cannot open a local socket");
  preloadAgent(launcher);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, no status is kept
  const Signals signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals.maskBefore);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t trainer = 0;
  if (const int error = posix_spawnp(&trainer, command[0].c_str(), nullptr, &attributes,
                                     pointersTo(command).data(), environ)) {
    return failToStart(command[0], error, options);
  }
  std::promise<int> ended;
  const std::shared_future<int> status = ended.get_future().share();
  {
    // A launcher takes a while to follow a rank that failed.
    Recordings recordings(
        options, [status] { return status.wait_for(60s) == std::future_status::ready && status.get() != 0; });
    ended.set_value(superviseTrainer(trainer, listener, signals, recordings));
    if (!recordings.anyOffered()) {
      options.tell("Nothing was recorded: the command allocated no tensor, or links LibTorch statically.");
    }
    recordings.detach();
  }
  return exitLike(status.get());
}

int launchOnStandby(const std::vector<std::string>& command, const RecordingOptions& options) {
  preloadAgent("");
  execvp(command[0].c_str(), pointersTo(command).data());
  return failToStart(command[0], errno, options);
}

}  // namespace tidemark::live
