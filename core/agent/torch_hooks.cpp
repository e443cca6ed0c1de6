#include "core/agent/torch_hooks.h"

#include <typeinfo>

#include "core/agent/control.h"
#include "core/agent/recorder.h"

#define ALLOC_CPU "_ZN3c109alloc_cpuEm"
#define REPORT_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

namespace tidemark::agent {

// Exported, so that in a launched program the first allocation arrives here and starts the agent.
[[gnu::visibility("default")]] void* allocCpu(std::size_t bytes) asm(ALLOC_CPU);
[[gnu::visibility("default")]] void reportUsage(void* address, std::int64_t change, std::size_t allocated,
                                                std::size_t reserved, TorchDevice device) asm(REPORT_USAGE);

namespace {

/// The function that `kReplacement` stands in for.
template <auto kReplacement>
std::atomic<decltype(kReplacement)> original = nullptr;

/// For the exported two, which run before any hook is set.
template <auto kReplacement>
auto originalOf(const char* symbol) {
  if (!original<kReplacement>)
    original<kReplacement> = reinterpret_cast<decltype(kReplacement)>(Libraries().find(symbol));
  return original<kReplacement>.load();
}

live::Field numberOf(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

/// Runs on every way out of a scope. Exceptions of PyTorch's pass through the hooks, but are never caught in
/// them, since the agent has its own copy of the C++ runtime.
template <class Action>
struct Finally {
  ~Finally() { action(); }
  Action action;
};

void freeCpu(void* address) {
  // Before the address can be reused.
  if (address) withRecorder([&](Recorder& recorder) { recorder.free(live::kCpu, numberOf(address)); });
  original<freeCpu>.load()(address);
}

void reportOom(std::int64_t bytes, std::size_t allocated, std::size_t reserved, TorchDevice device) {
  if (device.type == TorchDevice::kCuda)
    withRecorder([&](Recorder& recorder) { recorder.cuda.reportOom(device.code(), bytes); });
  original<reportOom>.load()(bytes, allocated, reserved, device);
}

void saveVariable(Tensor* saved, const Tensor* tensor, bool isOutput, bool isInplaceOnView) {
  const TorchApi& torch = TorchApi::get();
  const bool counts = recording() && torch.isDefined(*tensor) && !torch.isNumber(*tensor) &&
                      !torch.isFake(*tensor) && !torch.isParameter(*tensor);
  const std::int64_t holders = counts ? torch.holdersOf(*tensor) : 0;
  original<saveVariable>.load()(saved, tensor, isOutput, isInplaceOnView);
  // With no tensor in it, a saved_tensors_hook took it: to keep it, or to drop or offload it.
  if (!counts || (!torch.isDefined(*saved) && torch.holdersOf(*tensor) <= holders)) return;
  const Storage storage = torch.viewsParameter(*tensor) ? Storage() : TorchApi::storageOf(*tensor);
  withRecorder([&](Recorder& recorder) { recorder.save(torch.bytesOf(*tensor), storage); });
}

std::uint64_t numberNode() {
  const std::uint64_t sequence = original<numberNode>.load()();
  withRecorder([&](Recorder& recorder) { recorder.numberNode(sequence); });
  return sequence;
}

void evaluateNode(void* engine, void* task, const void* node, void* inputs, void* queue) {
  std::uint64_t serial = 0;
  RunningNode outer;
  withRecorder([&](Recorder& recorder) {
    const TorchLayout* layout = TorchApi::get().layout;
    const std::type_info* type = fieldOf<const std::type_info* const*>(node, 0)[-1];
    outer =
        recorder.startNode(layout ? fieldOf<std::uint64_t>(node, layout->nodeSequence) : ~std::uint64_t{0},
                           type ? type->name() : "4Node");
    serial = recorder.serial;
  });
  const Finally end{[&] {
    withRecorder([&](Recorder& recorder) {
      if (recorder.serial == serial) recorder.endNode(outer);
    });
  }};
  original<evaluateNode>.load()(engine, task, node, inputs, queue);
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

std::vector<Hook> findHooks() {
  const Libraries libraries;
  std::vector<Hook> hooks;
  const auto add = [&]<auto kReplacement>(const std::string& symbol) {
    void* found = libraries.find(symbol.c_str());
    if (!found) return;
    original<kReplacement> = reinterpret_cast<decltype(kReplacement)>(found);
    hooks.push_back({symbol, found, reinterpret_cast<void*>(kReplacement)});
  };
  // Frees come first, or a block could end unseen.
  add.operator()<freeCpu>("_ZN3c108free_cpuEPv");
  add.operator()<allocCpu>(ALLOC_CPU);
  add.operator()<reportUsage>(REPORT_USAGE);
  add.operator()<reportOom>("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");
  add.operator()<evaluateNode>(
      "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0_"
      "11InputBufferERKS2_INS0_10ReadyQueueEE");
  [&]<std::size_t... kWhich>(std::index_sequence<kWhich...>) {
    (add.template operator()<stepOptimizer<kWhich>>(
         "_ZN5torch5optim" + std::to_string(kOptimizers[kWhich].size()) + std::string(kOptimizers[kWhich]) +
         "4stepESt8functionIFN2at6TensorEvEE"),
     ...);
  }(std::make_index_sequence<kOptimizers.size()>());
  if (TorchApi::get().layout) {
    add.operator()<saveVariable>("_ZN5torch8autograd13SavedVariableC1ERKN2at6TensorEbb");
    add.operator()<numberNode>("_ZN2at15sequence_number17get_and_incrementEv");
  }
  return hooks;
}

/// An at::RecordFunctionCallback for user scopes alone, so that operators cost nothing.
struct ScopeCallback {
  std::unique_ptr<char> (*start)(const void*);
  void (*end)(const void*, void*);
  double samplingProbability = 1;
  std::array<bool, TorchLayout::kCallbackSize - TorchLayout::kCallbackScopes> flags{};
};

const char* (*scopeName)(const void*) = nullptr;

template <class Mark>
void markScope(const void* scope) {
  const char* name = scopeName(scope);
  withRecorder([&](Recorder& recorder) { recorder.ring.write(Mark{}, name); });
}

}  // namespace

void* allocCpu(std::size_t bytes) {
  const auto allocate = originalOf<allocCpu>(ALLOC_CPU);
  startIfLaunched();
  void* address = nullptr;
  const Finally record{[&] {
    if (bytes == 0) return;
    withRecorder([&](Recorder& recorder) {
      if (!address) return recorder.ring.write(live::Oom{live::kCpu, bytes, recorder.currentStack()});
      recorder.ring.write(recorder.describeAllocation(live::kCpu, numberOf(address), bytes));
    });
  }};
  return address = allocate(bytes);
}

void reportUsage(void* address, std::int64_t change, std::size_t allocated, std::size_t reserved,
                 TorchDevice device) {
  const auto report = originalOf<reportUsage>(REPORT_USAGE);
  startIfLaunched();
  const UsageReport usage{device.code(), numberOf(address), change, allocated, reserved};
  bool joins = false;
  withRecorder([&](Recorder& recorder) {
    if (device.type == TorchDevice::kCuda) {
      joins = recorder.cuda.waiting();
      if (change != 0) recorder.cuda.report(usage);
    } else if (device.type != TorchDevice::kCpu) {
      recorder.note(
          "An accelerator other than CUDA (such as an NPU, XPU or MPS) is in use, and its memory is not "
          "recorded. Take a snapshot with its _dump_snapshot instead.",
          true);
    } else if (change >
               0) {  // shared memory; with the profiler on, also blocks that the collector already has
      recorder.ring.write(recorder.describeAllocation(live::kCpu, usage.address, change));
    } else {
      recorder.free(live::kCpu, usage.address);
    }
  });
  // The allocator reports last of all, under a recursive lock, so it can be asked for a snapshot here.
  if (joins && change != 0) joinCudaAllocator(usage);
  report(address, change, allocated, reserved, device);
}

TorchHooks::TorchHooks() : redirections_(findHooks()) {
  const Libraries libraries;
  std::uint64_t (*addCallback)(ScopeCallback) = nullptr;
  if (!TorchApi::get().layout ||
      !libraries.find("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", addCallback) ||
      !libraries.find("_ZNK2at14RecordFunction4nameEv", scopeName) ||
      !libraries.find("_ZN2at14removeCallbackEm", removeCallback_)) {
    return;
  }
  ScopeCallback callback{[](const void* scope) {
                           markScope<live::PhaseStart>(scope);
                           return std::unique_ptr<char>();
                         },
                         [](const void* scope, void*) { markScope<live::PhaseEnd>(scope); }};
  callback.flags[TorchLayout::kUserScope] = true;
  scopeCallback_ = addCallback(callback);
}

TorchHooks::~TorchHooks() {
  if (removeCallback_) removeCallback_(scopeCallback_);
}

bool TorchHooks::seesAllocations() const {
  return redirections_.covers(ALLOC_CPU);
}

}  // namespace tidemark::agent
