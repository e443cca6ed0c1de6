#include "core/agent/operator_hooks.h"

#include "core/agent/holders/schedule.h"
#include "core/base/text.h"

namespace tidemark::agent {
namespace {

/// A c10::IntArrayRef.
struct Sizes {
  const std::int64_t* first;
  std::size_t count;
};

/// A c10::ScalarType as an argument. GCC's callers leave other bits above its byte, while Clang's code would
/// take them to be clear.
struct TypeArgument {
  int value() const { return static_cast<std::uint8_t>(bits); }
  std::uint32_t bits;
};

/// The operators that a thread is inside. Their names are copied, since a scope may end on another thread.
struct Operators {
  struct Running {
    const void* scope;
    std::array<char, 56> name;
  };
  std::array<Running, 8> running;
  std::size_t depth;
  /// Inner operators take what the outermost one was given, unless that wraps other tensors.
  bool looksInside;
};

thread_local constinit Operators operators{};

const char* (*nameOfScope)(const void*) = nullptr;
std::uint64_t (*addCallback)(ScopeCallback) = nullptr;
void (*removeCallback)(std::uint64_t) = nullptr;
std::mutex switching;
std::atomic<OperatorWatch> watching = OperatorWatch::Off;

/// Other operators call these to make their results, which are then those operators' own.
bool onlyMakesRoom(std::string_view name) {
  return startsWithAny(name, {"aten::empty", "aten::new_", "aten::resize_", "aten::zeros", "aten::ones",
                              "aten::full"}) ||
         isOneOf(name, {"aten::clone", "aten::contiguous", "aten::to", "aten::_to_copy", "aten::copy_"});
}

std::unique_ptr<char> startOperator(const void* scope) {
  Operators& state = operators;
  const std::string_view name = nameOfScope(scope);
  // Autograd puts such a scope around each node. The operators are those inside it.
  if (name.starts_with("autograd::engine::")) return nullptr;
  if (state.depth == 0 || state.looksInside) {
    withRecorder([&](Recorder& recorder) {
      state.looksInside =
          !recorder.identities.observeInputs(scope, recorder.currentStack()) || state.depth > 0;
    });
  }
  if (state.depth < state.running.size() && contains(name, "::") &&
      (state.depth == 0 || !onlyMakesRoom(name))) {
    Operators::Running& running = state.running[state.depth++] = {scope};
    name.copy(running.name.data(), running.name.size() - 1);
    making().operatorName = running.name.data();
    making().outermostOperator = state.running.front().name.data();
  }
  return nullptr;
}

void endOperator(const void* scope, void* /*context*/) {
  Operators& state = operators;
  const std::span running(state.running.data(), state.depth);
  state.depth = std::ranges::find(running, scope, &Operators::Running::scope) - running.begin();
  making().operatorName = state.depth > 0 ? state.running[state.depth - 1].name.data() : nullptr;
}

/// Tells the recorder the shape of the block that is about to be allocated, if any is.
class NextShape {
 public:
  NextShape(Sizes sizes, int type) { state_.shape = {type, {sizes.first, sizes.count}}; }
  NextShape(const NextShape&) = delete;
  ~NextShape() {
    state_.shape = {};
    const OperatorWatch wanted =
        recording() ? shared.wantsOperators.load(std::memory_order_relaxed) : OperatorWatch::Off;
    if (wanted != watching.load(std::memory_order_relaxed)) watchOperators(wanted);
    if (shared.wantsSearch.load(std::memory_order_relaxed) && shared.wantsSearch.exchange(false))
      searchSoon();
  }

 private:
  Making& state_ = making();
};

[[gnu::hot, gnu::flatten]] void* makeEmpty(void* result, Sizes sizes, void* allocator, std::uint64_t keys,
                                           TypeArgument type, std::uint16_t format) {
  const NextShape shape(sizes, type.value());
  return original<makeEmpty>.load()(result, sizes, allocator, keys, type, format);
}

[[gnu::hot, gnu::flatten]] void* makeEmptyStrided(void* result, Sizes sizes, Sizes strides, void* allocator,
                                                  std::uint64_t keys, TypeArgument type) {
  const NextShape shape(sizes, type.value());
  return original<makeEmptyStrided>.load()(result, sizes, strides, allocator, keys, type);
}

template <int kDevice>
const Tensor* resize(const Tensor* tensor, Sizes sizes, std::uint16_t format) {
  const TorchLayout* layout = TorchApi::get().layout;
  const NextShape shape(
      sizes, layout ? fieldOf<std::uint16_t>(tensor->impl, layout->tensorType) : TensorShape::kUnknownType);
  return original<resize<kDevice>>.load()(tensor, sizes, format);
}

}  // namespace

void addOperatorHooks(HookList& list) {
  if (!addCallback && list.libraries.find("_ZNK2at14RecordFunction4nameEv", nameOfScope) &&
      list.libraries.find("_ZN2at14removeCallbackEm", removeCallback))
    list.libraries.find("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", addCallback);
  list.add<makeEmpty>(
      "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_10ScalarTypeE"
      "St8optionalINS1_12MemoryFormatEE");
  list.add<makeEmptyStrided>(
      "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_14DispatchKeySetENS1_"
      "10ScalarTypeE");
  const std::string parameters = "ERKNS_6TensorEN3c108ArrayRefIlEESt8optionalINS4_12MemoryFormatEE";
  list.add<resize<TorchDevice::kCpu>>("_ZN2at6native7resize_" + parameters);
  list.add<resize<TorchDevice::kCuda>>("_ZN2at6native12resize_cuda_" + parameters);
}

[[gnu::cold, gnu::noinline]] void watchOperators(OperatorWatch wanted) {
  // A thread that finds another one at it goes on. Its next tensor tries again.
  const std::unique_lock lock(switching, std::try_to_lock);
  static std::optional<std::uint64_t> callback;
  if (!lock || watching.exchange(wanted) == wanted || !addCallback || !TorchApi::get().knowsScopeCallbacks)
    return;
  const bool on = wanted == OperatorWatch::On;
  ScopeCallback::Flags flags = ScopeCallback::only(TorchLayout::kOperatorScope);
  flags[TorchLayout::kScopes] = on;
  const std::optional<std::uint64_t> before = std::exchange(callback, std::nullopt);
  if (wanted != OperatorWatch::Off)
    callback = addCallback({on ? startOperator : nullptr, on ? endOperator : nullptr, 1, flags});
  if (before) removeCallback(*before);
  withRecorder([&](Recorder& recorder) {
    recorder.identities.seesOperators = on;
    recorder.ring.write(live::Observing{on});
  });
}

}  // namespace tidemark::agent
