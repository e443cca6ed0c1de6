#include "core/agent/recorder/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/model/limits.h"

namespace tidemark::agent {

SharedRecorder shared;

/// Plain data, so that nothing has to run when a thread ends.
struct Recorder::ThreadState {
  std::uint64_t serial = 0;
  live::Field id = 0;
  RunningNode node;
  live::Field lastNodeModule = 0;
  std::size_t depth = 0;
  std::size_t innermostCall = 0;
  /// See live::Exit.
  live::Field gpus = 0;
};

Recorder::Recorder(const Descriptor& ringMemory, Unwinder unwinder)
    : serial(++shared.serial),
      ring(ringMemory),
      native_(unwinder != nullptr),
      stacks_(ring, unwinder),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)),
      firstBreak_(static_cast<const char*>(sbrk(0))) {}

Recorder::ThreadState& Recorder::thread() {
  thread_local constinit ThreadState state;
  if (state.serial != serial) state = {.serial = serial, .id = threads_++};
  return state;
}

[[gnu::cold, gnu::noinline]] void Recorder::note(std::string_view text, live::Note flags) {
  if (notes_.emplace(text).second) ring.write(flags, text);
}

live::Field Recorder::rss() {
  // One module's exit and the next one's entry are the same instant, and asking the kernel is not free. Once
  // RSS has long stood still, a reading lasts for about as long as it takes to touch the pages that the
  // kernel counts in one batch anyway. It lasts longer yet while that goes on.
  constexpr std::uint64_t kSteadyReadings = 500;
  const std::chrono::microseconds lasts(
      equalReadings_ < kSteadyReadings ? 8
                                       : 100 * std::min<std::uint64_t>(equalReadings_ / kSteadyReadings, 5));
  if (ring.now() - rssReadAt_ < lasts) return rss_;
  const live::Field now = live::readFootprint(statm_, ring.ring()).value_or(live::Footprint{.rss = rss_}).rss;
  equalReadings_ = std::exchange(rss_, now) == now ? equalReadings_ + 1 : 0;
  rssReadAt_ = ring.now();
  return rss_;
}

void Recorder::sampleRss() {
  const live::Field now = rss();
  if (std::exchange(sampledRss_, now) != now) ring.write(live::Sample{live::Rss, now});
}

/// How far glibc's main heap has been extended since the recording began. Asking costs no system call.
void Recorder::sampleMallocHeap() {
  const auto extent = std::max<std::ptrdiff_t>(static_cast<const char*>(sbrk(0)) - firstBreak_, 0);
  const auto rounded = static_cast<live::Field>(extent / kMiB * kMiB);
  if (std::exchange(sampledMallocHeap_, rounded) != rounded)
    ring.write(live::Sample{live::MallocHeap, rounded});
}

[[gnu::hot, gnu::flatten, gnu::noinline]] live::Field Recorder::currentStack() {
  const ThreadState& state = thread();
  const RunningNode& node = state.node;
  const WaitingFrame& outer = openCalls_[state.innermostCall].caller;
  if (!node.nodeClass) return stacks_.capture(outer);
  // A hook or a recomputation has lines of its own. On an autograd thread, nothing above them says
  // "backward".
  if (stacks_.innermostPythonFrame() != node.pythonFrame) {
    return stacks_.capture(outer, node.pythonFrame ? 0 : stacks_.push(0, live::kBackwardFrame));
  }
  const live::Field cause = node.forwardStack != 0 ? node.forwardStack : stacks_.capture(outer);
  return stacks_.pushNode(cause, node.nodeClass);
}

live::Field Recorder::currentModule() {
  const ThreadState& state = thread();
  return state.depth > state.node.openModules ? openCalls_[state.innermostCall].module : state.node.module;
}

[[gnu::hot, gnu::flatten, gnu::noinline]] live::IdentifiedAlloc Recorder::describeAllocation(
    live::Field device, live::Field address, live::Field bytes) {
  ThreadState& state = thread();
  state.gpus |= live::gpuBit(device);
  sampleMallocHeap();
  if (infersModules() && !state.node.nodeClass) sampleRss();
  const live::Alloc block{device, address, bytes, currentStack(), currentModule()};
  const live::Identity identity = identities.identify(block.stack, block.module);
  const OperatorWatch otherwise = native_ ? OperatorWatch::Idle : OperatorWatch::Off;
  shared.wantsOperators.store(identities.wantsToObserve() ? OperatorWatch::On : otherwise,
                              std::memory_order_relaxed);
  searchCue.countAllocation();
  if (searchCue.takeDue()) shared.wantsSearch = true;
  return {block, identity};
}

void Recorder::endIfShuttingDown() {
  if (const PythonApi* python = PythonApi::get(); python && python->isFinalizing()) ring.close();
}

void Recorder::beforeFree() {
  endIfShuttingDown();
  if (!collectorFlag || PythonApi::get()->isFinalizing()) return;
  const bool collecting = *collectorFlag != 0;
  if (std::exchange(collecting_, collecting) != collecting) ring.write(live::Collection{collecting});
}

void Recorder::free(live::Field device, live::Field address, live::Field bytes) {
  beforeFree();
  parameterStorages_.erase(address);
  searchCue.countFree();
  cuda.emit(live::Free{device, address, bytes}, device);
}

void Recorder::defineModule(const void* object, const void* parent, std::string_view name,
                            std::string_view className, std::optional<live::Field> parameterBytes) {
  const live::Field parentId = parent ? moduleOfObject_[parent] : 0;
  // What lies deeper than a reader takes counts for the module above it.
  if (className.empty() || (parent && parentId == 0) || moduleDepths_[parentId] == limits::kModuleDepth) {
    moduleOfObject_[object] = 0;
    return;
  }
  const std::string texts = live::joinTexts(name, className);
  const auto [known, added] = modules_.try_emplace({parentId, texts}, modules_.size() + 1);
  if (added) {
    moduleDepths_.push_back(moduleDepths_[parentId] + 1);
    moduleNames_.emplace_back(name);
    ring.write(live::Module{parentId, parameterBytes.value_or(0), !parameterBytes}, texts);
  }
  moduleOfObject_[object] = known->second;
}

std::optional<std::string> Recorder::nameOfModule(const void* object) const {
  const auto known = moduleOfObject_.find(object);
  if (known == moduleOfObject_.end() || known->second == 0) return std::nullopt;
  return moduleNames_[known->second];
}

bool Recorder::enterModule(const void* object) {
  const auto known = moduleOfObject_.find(object);
  if (known == moduleOfObject_.end()) return false;
  ThreadState& state = thread();
  const live::Field module = known->second;
  if (module == 0 || state.depth == limits::kModuleDepth) return true;
  // A wrapper such as DDP's has the id of what it wraps, and the two are one call.
  const OpenCall outer = openCalls_[state.innermostCall];
  const bool isWrapped = outer.module == module && outer.object != object;
  const bool reported = !isWrapped && !state.node.nodeClass;
  if (spareCalls_.empty()) {
    spareCalls_.push_back(openCalls_.size());
    openCalls_.emplace_back();
  }
  openCalls_[spareCalls_.back()] = {object, module, reported, state.innermostCall,
                                    stacks_.innermostWaiting(outer.caller)};
  state.innermostCall = spareCalls_.back();
  spareCalls_.pop_back();
  if (state.depth++ == 0 && reported) state.gpus = 0;
  if (reported) ring.write(live::Enter{state.id, rss(), module});
  return true;
}

void Recorder::exitModule(const void* object) {
  ThreadState& state = thread();
  const OpenCall call = openCalls_[state.innermostCall];
  if (state.depth == 0 || call.object != object) return;
  spareCalls_.push_back(std::exchange(state.innermostCall, call.outer));
  --state.depth;
  if (call.reported) ring.write(live::Exit{state.id, rss(), state.depth == 0 ? state.gpus : 0});
}

void Recorder::save(live::Field bytes, const Storage& storage) {
  const ThreadState& state = thread();
  if (state.node.nodeClass || (state.depth == 0 && !infersModules())) return;
  if (infersModules()) sampleRss();
  const Storage kept = parameterStorages_.contains(storage.data) ? Storage() : storage;
  ring.write(live::Saved{state.id, bytes, kept.data, kept.bytes, infersModules() ? currentStack() : 0});
}

void Recorder::numberNode(std::uint64_t torchThread, std::uint64_t sequence) {
  origins_.remember(
      torchThread, sequence,
      {static_cast<std::uint32_t>(currentStack()), static_cast<std::uint32_t>(currentModule())});
}

RunningNode Recorder::startNode(const void* node) {
  ThreadState& state = thread();
  const NodeOrigins::Origin origin = origins_.find(node).value_or(NodeOrigins::Origin());
  // A node that accumulates a gradient follows the node that computed it.
  if (!origins_.isUnnumbered(node)) state.lastNodeModule = origin.module;
  if (origins_.layoutIsUnknown()) {
    note(
        "The layout of autograd's nodes in this PyTorch is not known, so backward allocations lack their "
        "forward lines and modules.",
        {.urgent = true});
  }
  if (state.depth == 0 && !state.node.nodeClass) state.gpus = 0;
  identities.observeStart(node);
  ring.write(live::NodeStart{state.lastNodeModule, state.id});
  return std::exchange(state.node, {fieldOf<const void*>(node, 0), origin.stack, state.lastNodeModule,
                                    stacks_.innermostPythonFrame(), state.depth});
}

void Recorder::endNode(const void* node, const RunningNode& outer) {
  identities.observeEnd(node);
  ThreadState& state = thread();
  state.node = outer;
  ring.write(live::NodeEnd{state.id, state.gpus});
}

}  // namespace tidemark::agent
