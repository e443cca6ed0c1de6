#include "core/agent/recorder.h"

#include <fcntl.h>

namespace tidemark::agent {
namespace {

constexpr std::size_t kRememberedNodes = std::size_t{1} << 20;
std::atomic<std::uint64_t> recordings = 0;

}  // namespace

SharedRecorder shared;

/// Plain data, so that nothing has to run when a thread ends.
struct Recorder::ThreadState {
  struct OpenModule {
    const void* object;
    live::Field id;
    bool reported;
  };

  std::uint64_t serial = 0;
  live::Field id = 0;
  RunningNode node;
  live::Field lastNodeModule = 0;
  std::size_t depth = 0;
  std::array<OpenModule, 64> open{};
};

Recorder::Recorder(const live::Descriptor& ringMemory, Unwinder unwinder)
    : serial(++recordings),
      ring(ringMemory),
      native_(unwinder != nullptr),
      stacks_(ring, unwinder),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)) {}

Recorder::ThreadState& Recorder::thread() {
  thread_local constinit ThreadState state;
  if (state.serial != serial) state = {.serial = serial, .id = threads_++};
  return state;
}

void Recorder::note(std::string_view text, bool urgent) {
  if (notes_.emplace(text).second) ring.write(live::Note{urgent}, text);
}

live::Field Recorder::rss() {
  // One module's exit and the next one's entry are the same instant, and asking the kernel is not free.
  if (std::chrono::steady_clock::now() - rssReadAt_ < std::chrono::microseconds(8)) return rss_;
  rss_ = live::readFootprint(statm_).value_or(live::Footprint()).rss;
  rssReadAt_ = std::chrono::steady_clock::now();
  return rss_;
}

void Recorder::sampleRss() {
  const live::Field now = rss();
  if (std::exchange(sampledRss_, now) != now) ring.write(live::Sample{live::Rss, now});
}

live::Field Recorder::currentStack() {
  const RunningNode& node = thread().node;
  if (!node.mangledClass) return stacks_.capture();
  // A hook or a recomputation has lines of its own. On an autograd thread, nothing above them says
  // "backward".
  if (stacks_.innermostPythonFrame() != node.pythonFrame) {
    return stacks_.capture(node.pythonFrame ? 0 : stacks_.push(0, live::kBackwardFrame));
  }
  const live::Field cause = node.forwardStack != 0 ? node.forwardStack : stacks_.capture();
  return stacks_.push(stacks_.push(cause, live::kBackwardFrame), stacks_.nodeFrame(node.mangledClass));
}

live::Field Recorder::currentModule() {
  const ThreadState& state = thread();
  return state.depth > state.node.openModules ? state.open[state.depth - 1].id : state.node.module;
}

live::Alloc Recorder::describeAllocation(live::Field device, live::Field address, live::Field bytes) {
  if (infersModules() && !thread().node.mangledClass) sampleRss();
  return {device, address, bytes, currentStack(), currentModule()};
}

void Recorder::free(live::Field device, live::Field address, live::Field bytes) {
  // What the program held when it ended says more than the zero that Python's shutdown leaves.
  if (const PythonApi* python = PythonApi::get(); python && python->isFinalizing()) return ring.close();
  parameterStorages_.erase(address);
  cuda.emit(live::Record(live::Free{device, address, bytes}), device);
}

void Recorder::defineModule(const void* object, const void* parent, std::string_view name,
                            std::string_view className, live::Field parameterBytes) {
  if (className.empty()) {
    moduleOfObject_[object] = 0;
    return;
  }
  const live::Field parentId = parent ? moduleOfObject_[parent] : 0;
  const std::string texts = live::joinTexts(name, className);
  const auto [known, added] = modules_.try_emplace({parentId, texts}, modules_.size() + 1);
  if (added) ring.write(live::Module{parentId, parameterBytes}, texts);
  moduleOfObject_[object] = known->second;
}

void Recorder::enterModule(const void* object) {
  ThreadState& state = thread();
  const auto known = moduleOfObject_.find(object);
  if (known == moduleOfObject_.end() || known->second == 0 || state.depth == state.open.size()) return;
  // A wrapper such as DDP's has the id of what it wraps, and the two are one call.
  const ThreadState::OpenModule* outer = state.depth > 0 ? &state.open[state.depth - 1] : nullptr;
  const bool wrapped = outer && outer->id == known->second && outer->object != object;
  const bool reported = !wrapped && !state.node.mangledClass;
  state.open[state.depth++] = {object, known->second, reported};
  if (reported) ring.write(live::Enter{state.id, rss(), known->second});
}

void Recorder::exitModule(const void* object) {
  ThreadState& state = thread();
  if (state.depth == 0 || state.open[state.depth - 1].object != object) return;
  if (state.open[--state.depth].reported) ring.write(live::Exit{state.id, rss()});
}

void Recorder::save(live::Field bytes, const Storage& storage) {
  const ThreadState& state = thread();
  if (state.node.mangledClass || (state.depth == 0 && !infersModules())) return;
  if (infersModules()) sampleRss();
  const Storage kept = parameterStorages_.contains(storage.data) ? Storage() : storage;
  ring.write(live::Saved{state.id, bytes, kept.data, kept.bytes, infersModules() ? currentStack() : 0});
}

void Recorder::numberNode(std::uint64_t sequence) {
  lastForwardThread_ = thread().id % origins_.size();
  std::vector<Origin>& origins = origins_[lastForwardThread_];
  // The table grows only when a graph turns out to be larger; see startNode().
  if (origins.empty()) origins.resize(kRememberedNodes / 16);
  origins[sequence % origins.size()] = {sequence, static_cast<std::uint32_t>(currentStack()),
                                        static_cast<std::uint32_t>(currentModule())};
}

RunningNode Recorder::startNode(std::uint64_t sequence, const char* mangledClass) {
  ThreadState& state = thread();
  // A node that accumulates a gradient has no number; it follows the node that computed it.
  RunningNode node{mangledClass, 0, state.lastNodeModule, stacks_.innermostPythonFrame(), state.depth};
  // Threads number their nodes apart. On the CPU the same thread runs them; on a GPU, another.
  for (std::size_t i = 0; i <= origins_.size() && sequence != Origin().sequence; ++i) {
    std::vector<Origin>& origins =
        origins_[(i == 0 ? state.id : lastForwardThread_ + i - 1) % origins_.size()];
    if (origins.empty()) continue;
    const Origin origin = origins[sequence % origins.size()];
    node.module = origin.sequence == sequence ? origin.module : 0;
    if (origin.sequence == sequence) {
      node.forwardStack = origin.stack;
      break;
    }
    const bool overwritten = origin.sequence > sequence && origin.sequence != Origin().sequence;
    if (overwritten && origins.size() < kRememberedNodes) origins.resize(kRememberedNodes);
  }
  state.lastNodeModule = node.module;
  ring.write(live::NodeStart{node.module});
  return std::exchange(state.node, node);
}

void Recorder::endNode(const RunningNode& outer) {
  thread().node = outer;
  ring.write(live::NodeEnd{});
}

}  // namespace tidemark::agent
