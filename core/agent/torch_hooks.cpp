#include "core/agent/torch_hooks.h"

#include "core/agent/cuda/cuda_hooks.h"
#include "core/agent/cuda/runtime_hooks.h"
#include "core/agent/entry_points.h"
#include "core/agent/heap/heap_hooks.h"
#include "core/agent/operator_hooks.h"
#include "core/agent/rank.h"

namespace tidemark::agent {
namespace {

std::uint64_t (*currentTorchThread)() = nullptr;
const char* (*scopeName)(const void*) = nullptr;
const void* (*threadCallbacks)() = nullptr;

[[gnu::hot, gnu::flatten]] void freeCpu(void* address) {
  // Before the address can be reused.
  if (address)
    withRecorder(
        [&](Recorder& recorder) { recorder.free(live::kCpu, reinterpret_cast<std::uintptr_t>(address)); });
  original<freeCpu>.load()(address);
}

[[gnu::hot, gnu::flatten]] void saveVariable(Tensor* saved, const Tensor* tensor, bool isOutput,
                                             bool isInplaceOnView) {
  const TorchApi& torch = TorchApi::get();
  const bool counts = recording() && torch.layout && torch.isDefined(*tensor) && !torch.isNumber(*tensor) &&
                      !torch.isFake(*tensor) && !torch.isParameter(*tensor);
  const std::int64_t holders = counts ? torch.holdersOf(*tensor) : 0;
  original<saveVariable>.load()(saved, tensor, isOutput, isInplaceOnView);
  // With no tensor in it, a saved_tensors_hook took it: to keep it, or to drop or offload it.
  if (!counts || (!torch.isDefined(*saved) && torch.holdersOf(*tensor) <= holders)) return;
  const Storage storage = torch.viewsParameter(*tensor) ? Storage() : TorchApi::storageOf(*tensor);
  withRecorder([&](Recorder& recorder) { recorder.save(torch.bytesOf(*tensor), storage); });
}

[[gnu::hot, gnu::flatten]] std::uint64_t numberNode() {
  const std::uint64_t sequence = original<numberNode>.load()();
  const std::uint64_t thread = currentTorchThread();  // the new node is about to ask for it too
  withRecorder([&](Recorder& recorder) { recorder.numberNode(thread, sequence); });
  return sequence;
}

[[gnu::hot, gnu::flatten]] void evaluateNode(void* engine, void* task, const void* node, void* inputs,
                                             void* queue) {
  std::uint64_t serial = 0;
  RunningNode outer;
  withRecorder([&](Recorder& recorder) {
    outer = recorder.startNode(node);
    serial = recorder.serial;
  });
  const Finally end{[&] {
    withRecorder([&](Recorder& recorder) {
      if (recorder.serial == serial) recorder.endNode(node, outer);
    });
  }};
  original<evaluateNode>.load()(engine, task, node, inputs, queue);
}

/// Twice for each node, autograd sets its thread's callbacks, and PyTorch then rebuilds all its lists of
/// them. The agent's global callbacks make that slower, so it is skipped where nothing would change.
[[gnu::hot, gnu::flatten]] void setThreadCallbacks(const void* wanted) {
  const auto isDefault = [](const void* callbacks) {
    const auto [begin, end] = fieldOf<std::array<const void*, 2>>(callbacks, 0);
    return begin == end && fieldOf<bool>(callbacks, TorchLayout::kThreadCallbacksEnabled);
  };
  if (TorchApi::get().isChecked && isDefault(wanted) && isDefault(threadCallbacks())) return;
  original<setThreadCallbacks>.load()(wanted);
}

constexpr std::array<std::string_view, 6> kOptimizers{"SGD", "Adam", "AdamW", "Adagrad", "RMSprop", "LBFGS"};

/// LibTorch's optimizers, unlike Python's, do not announce their steps.
template <std::size_t kWhich>
void* stepOptimizer(void* result, void* optimizer, void* closure) {
  const std::string phase = std::string(live::kOptimizerPhase).append(kOptimizers[kWhich]).append(".step");
  withRecorder([&](Recorder& recorder) { recorder.ring.write(live::PhaseStart{}, phase); });
  const Finally end{
      [&] { withRecorder([&](Recorder& recorder) { recorder.ring.write(live::PhaseEnd{}, phase); }); }};
  return original<stepOptimizer<kWhich>>.load()(result, optimizer, closure);
}

std::vector<Hook> findHooks(const Libraries& libraries) {
  HookList list{libraries};
  // Frees come first, or a block could end unseen.
  list.add<freeCpu>("_ZN3c108free_cpuEPv");
  addEntryPointHooks(list);
  addCudaHooks(list);
  addRankHooks(list);
  addHeapHooks(list);
  addRuntimeHooks(list);
  addOperatorHooks(list);
  list.add<evaluateNode>(
      "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0_"
      "11InputBufferERKS2_INS0_10ReadyQueueEE");
  [&]<std::size_t... kWhich>(std::index_sequence<kWhich...>) {
    (list.add<stepOptimizer<kWhich>>("_ZN5torch5optim" + std::to_string(kOptimizers[kWhich].size()) +
                                     std::string(kOptimizers[kWhich]) + "4stepESt8functionIFN2at6TensorEvEE"),
     ...);
  }(std::make_index_sequence<kOptimizers.size()>());
  list.add<saveVariable>("_ZN5torch8autograd13SavedVariableC1ERKN2at6TensorEbb");
  if (currentTorchThread || libraries.find("_ZN2at14RecordFunction15currentThreadIdEv", currentTorchThread))
    list.add<numberNode>("_ZN2at15sequence_number17get_and_incrementEv");
  if (threadCallbacks || libraries.find("_ZN2at24get_record_function_tls_Ev", threadCallbacks))
    list.add<setThreadCallbacks>("_ZN2at24set_record_function_tls_ERKNS_17RecordFunctionTLSE");
  return std::move(list.hooks);
}

template <class Mark>
void markScope(const void* scope) {
  const char* name = scopeName(scope);
  withRecorder([&](Recorder& recorder) { recorder.ring.write(Mark{}, name); });
}

}  // namespace

TorchHooks::TorchHooks(const Libraries& libraries) : redirections_(findHooks(libraries)) {
  if ((scopeName || libraries.find("_ZNK2at14RecordFunction4nameEv", scopeName)) &&
      libraries.find("_ZN2at14removeCallbackEm", removeCallback_))
    libraries.find("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", addCallback_);
}

void TorchHooks::install(const Libraries& libraries) {
  redirections_.cover(libraries);
  if (scopeCallback_ || !addCallback_ || !TorchApi::get().knowsScopeCallbacks) return;
  scopeCallback_ = addCallback_({[](const void* scope) {
                                   markScope<live::PhaseStart>(scope);
                                   return std::unique_ptr<char>();
                                 },
                                 [](const void* scope, void*) { markScope<live::PhaseEnd>(scope); }});
}

TorchHooks::~TorchHooks() {
  if (scopeCallback_) removeCallback_(*scopeCallback_);
  watchOperators(OperatorWatch::Off);
}

bool TorchHooks::seesHeap() const {
  return redirections_.covers("malloc") && redirections_.covers("free");
}

bool TorchHooks::seesAllocations() const {
  return redirections_.covers(kAllocCpuSymbol);
}

}  // namespace tidemark::agent
