#include "core/agent/control.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <unwind.h>

#include "core/agent/cuda/allocator.h"
#include "core/agent/cuda/cuda_hooks.h"
#include "core/agent/holders/schedule.h"
#include "core/agent/loader/threads.h"
#include "core/agent/operator_hooks.h"
#include "core/agent/python/python_hooks.h"
#include "core/agent/rank.h"
#include "core/agent/recorder/recorder.h"
#include "core/agent/torch_hooks.h"

namespace tidemark::agent {

std::atomic<bool> awaitingFirstAllocation = false;

namespace {

/// Used by the thread that starts the agent, and then by the agent's thread alone.
struct Control {
  Descriptor listener;
  Descriptor collector;
  std::unique_ptr<TorchHooks> hooks;
  /// Of the loader, when the hooks last covered its libraries.
  std::uint64_t loadCount = 0;
  /// Held while recordings start and stop; a fork or exit waits for it, and so sees neither half done. The
  /// thread that forks may be inside the loader, so the loader is never called while this is held.
  std::mutex changing;
  bool exiting = false;
};

Control& control() {
  static Control* const instance = new Control;
  return *instance;
}

Unwinder findUnwinder() {
  // Loaded privately, or its functions could take over the trainer's exceptions.
  void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  if (library) return reinterpret_cast<Unwinder>(dlsym(library, "unw_backtrace"));
  std::array<void*, 1> first{};
  backtrace(first.data(), 1);  // loads a library, which must not happen under the recorder's lock
  return backtrace;
}

void describeLimits(Recorder& recorder, const live::Process& process) {
  constexpr live::Note kUrgent{.urgent = true};
  const TorchApi& torch = TorchApi::get();
  const std::string torchName = "PyTorch " + (torch.version.empty() ? "in this build" : torch.version);
  const PythonApi* python = PythonApi::get();
  if (!torch.layout) {
    recorder.note(
        "The layout of " + torchName +
            " is not known, so saved tensors, older tensors and the sizes of parameters are missing.",
        kUrgent);
  }
  if (!torch.knowsScopeCallbacks) {
    recorder.note(
        "The scopes of " + torchName + " cannot be followed, so phases and optimizer steps are missing.",
        kUrgent);
  }
  if (python && !python->layout) {
    recorder.note("The layout of Python " + python->version + " is not known, so Python stacks " +
                      (python->hasGil ? "" : "and modules ") + "are missing.",
                  kUrgent);
  }
  if (!control().hooks->seesAllocations()) {
    recorder.note("No allocation can be seen: this program has not loaded LibTorch, or links it statically.",
                  {.urgent = true, .eventsLost = true});
  }
  if (process.lacksOlderTensors)
    recorder.note("CPU tensors from before the attach have no known size; they show in the RSS line alone.");
}

live::Process describeProcess(bool nativeStacks, bool launched) {
  const bool readsTensors = TorchApi::get().layout != nullptr;
  const bool listsTensors = readsTensors && PythonApi::get() && PythonApi::get()->hasGil;
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  return {nativeStacks, readsTensors, static_cast<live::Field>(now), !launched, !launched && !listsTensors};
}

void startRecording(Descriptor collector, bool launched) {
  live::Request request;
  const Descriptor ring =
      live::trustedPeer(collector) ? live::receiveRequest(collector, request) : Descriptor();
  if (!ring) return;
  Control& state = control();
  state.loadCount = loadCount();
  const Libraries libraries;
  PythonApi::load(libraries);
  TorchApi::load(libraries);
  CudaAllocator::load(libraries);
  using Stacks = live::Request::Stacks;
  const bool native =
      request.stacks == Stacks::All || (request.stacks == Stacks::ByLanguage && !PythonApi::get());
  const Unwinder unwinder = native ? findUnwinder() : nullptr;
  auto hooks = state.hooks ? nullptr : std::make_unique<TorchHooks>(libraries);

  const std::scoped_lock lock(state.changing);
  if (state.exiting) return;
  TorchApi::get().identify();
  live::Process process = describeProcess(native, launched);
  auto recorder = std::make_unique<Recorder>(ring, unwinder);
  if (recorder->ring.failed()) return;
  // Every hook is in before the first record, so no block starts seen and ends unseen.
  if (hooks) state.hooks = std::move(hooks);
  state.hooks->install(libraries);
  process.samplesHeap = state.hooks->seesHeap();
  process.id = getpid();
  prepareForCuda(*recorder);
  // The collector names the file by the rank, so that comes first.
  if (const std::optional<live::Rank> rank = launched ? currentRank() : std::nullopt)
    recorder->ring.write(*rank);
  recorder->ring.write(process, program_invocation_short_name);
  recorder->ring.write(live::About{live::About::PyTorch}, TorchApi::get().version);
  if (const PythonApi* python = PythonApi::get())
    recorder->ring.write(live::About{live::About::Python}, python->version);
  describeLimits(*recorder, process);
  state.collector = std::move(collector);
  shared.recorder = recorder.release();
  watchOperators(shared.wantsOperators = OperatorWatch::On);
  joinCudaAllocator();
  if (!launched) noteIfCudaIsUnrecordable();
  syncPythonHooks(launched);
}

void stopRecording() {
  const std::scoped_lock lock(control().changing);
  std::unique_ptr<Recorder> ended;
  {
    const std::scoped_lock recorderLock(shared.mutex);
    ended.reset(shared.recorder.exchange(nullptr));
  }
  const Descriptor collector = std::move(control().collector);
  if (control().exiting) return;
  control().hooks.reset();
  syncPythonHooks(false);
}

void keepUp() {
  const std::uint64_t count = loadCount();
  std::optional<Libraries> libraries;
  if (std::exchange(control().loadCount, count) != count) libraries.emplace();
  const std::scoped_lock lock(control().changing);
  if (control().exiting) return;
  if (libraries) control().hooks->install(*libraries);
  syncPythonHooks(false);
  searchIfDue();
}

bool healthy() {
  bool writable = false;
  const bool connected = control().collector.intact();
  withRecorder([&](Recorder& recorder) {
    if (!connected) recorder.ring.fail(live::Ring::SocketClosed);
    writable = connected;
  });
  return writable;
}

bool asksForSearch(const Descriptor& peer) {
  live::Request request;
  if (live::trustedPeer(peer)) live::receiveRequest(peer, request);
  return request.onlySearch;
}

void* serve(void* /*unused*/) try {
  Control& state = control();
  while (state.collector || state.listener.intact()) {
    constexpr int kTickMilliseconds = 50;
    const int listener = state.listener.intact() ? state.listener.number() : -1;
    std::array<pollfd, 2> sockets{{{state.collector.number(), POLLIN, 0}, {listener, POLLIN, 0}}};
    poll(sockets.data(), sockets.size(), state.collector ? kTickMilliseconds : -1);
    if (state.collector && sockets[0].revents != 0 && healthy()) searchAndWait(Occasion::End);
    if (state.collector && (!healthy() || sockets[0].revents != 0)) stopRecording();
    if (state.collector) keepUp();
    if (sockets[1].revents == 0 || !state.listener.intact()) continue;
    Descriptor peer(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!state.collector) {
      startRecording(std::move(peer), false);
    } else if (asksForSearch(peer)) {
      searchAndWait(Occasion::Request);
    }
  }
  return nullptr;
} catch (const std::bad_alloc&) {
  withRecorder([](Recorder& recorder) { recorder.ring.fail(live::Ring::OutOfMemory); });
  return nullptr;
}

void beforeFork() {
  control().changing.lock();
  shared.mutex.lock();
  loaderMutex().lock();
}

void afterFork() {
  loaderMutex().unlock();
  shared.mutex.unlock();
  control().changing.unlock();
}

void inForkedChild() {
  afterFork();
  shared.recorder = nullptr;  // the parent's; its ring is not mapped here
  const Descriptor listener = std::move(control().listener);
  const Descriptor collector = std::move(control().collector);
  awaitingFirstAllocation = true;
}

void start(const char* launcher) {
  [[maybe_unused]] static const bool once = [] {
    pthread_atfork(beforeFork, afterFork, inForkedChild);
    // This runs before PyTorch's statics are destroyed, which were made earlier.
    return std::atexit([] {
             const std::scoped_lock lock(control().changing);
             control().exiting = true;
             withRecorder([](Recorder& recorder) { recorder.ring.close(); });
           }) == 0;
  }();
  control().listener = live::listenOn(live::agentSocketName(getpid()));
  if (launcher && *launcher) startRecording(live::connectTo(launcher), true);
  if (!control().collector) control().hooks.reset();  // those that a forked child inherits
  startThread(serve);
}

[[gnu::constructor]] void onLoad() {
  // Sets up the agent's own unwinder, which PyTorch's exceptions need on their way through a hook.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
  if (std::getenv(live::kLauncherVariable)) {
    awaitingFirstAllocation = true;
  } else {
    start(nullptr);
  }
}

}  // namespace

bool hasStartedRecording() {
  const std::unique_lock lock(control().changing, std::try_to_lock);
  return lock && shared.recorder != nullptr;
}

[[gnu::cold, gnu::noinline]] void startAtFirstAllocation() try {
  if (!awaitingFirstAllocation.exchange(false)) return;
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  if (std::string_view(name.data()) != live::kDataLoaderWorker) start(std::getenv(live::kLauncherVariable));
} catch (const std::bad_alloc&) {
  awaitingFirstAllocation = false;
}

}  // namespace tidemark::agent
