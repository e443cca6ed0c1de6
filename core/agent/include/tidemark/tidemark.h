#pragma once

/// Optional names for a LibTorch program's modules, phases and steps. There is nothing to link but libdl, and
/// with no recorder in the process nothing happens.
///
///   Tensor forward(Tensor x) {
///     const tidemark::ModuleScope scope(*this);
///     return tidemark::call(linear, x);
///   }

#include <cxxabi.h>
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <typeinfo>
#include <utility>

namespace tidemark {
namespace detail {

struct AgentApi {
  /// False if the module has to be defined first.
  bool (*enterModule)(const void* module);
  void (*exitModule)(const void* module);
  void (*defineModule)(const void* module, const void* parent, const char* name, const char* className,
                       std::uint64_t parameterBytes);
  void (*startPhase)(const char* name);
  void (*endPhase)(const char* name);
  void (*endStep)();
};

using NameTensor = void(void* tensorImpl, const char* name, bool isParameter);

/// The agent may be loaded at any time, but is never unloaded.
inline const AgentApi* agent() {
  using Clock = std::chrono::steady_clock;
  static std::atomic<const AgentApi*> api{nullptr};
  static std::atomic<Clock::time_point> nextLook{Clock::time_point()};
  if (!api && Clock::now() >= nextLook.load()) {
    nextLook = Clock::now() + std::chrono::milliseconds(10);
    api = static_cast<const AgentApi*>(dlsym(RTLD_DEFAULT, "tidemark_agent_v1"));
  }
  return api;
}

/// "Linear" for torch::nn::LinearImpl.
inline std::string className(const std::type_info& type) {
  char* demangled = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  std::string name = demangled ? demangled : type.name();
  std::free(demangled);
  name.resize(std::min(name.find('<'), name.size()));
  name.erase(0, name.rfind(':') + 1);
  // NOLINTNEXTLINE(modernize-use-starts-ends-with): trainers include this as C++17
  if (name.size() > 4 && name.compare(name.size() - 4, 4, "Impl") == 0) name.resize(name.size() - 4);
  return name;
}

/// `Base` is torch::nn::Module, which this header does not include.
template <class Base>
void defineTree(const AgentApi& api, const Base& module, const Base* parent, const std::string& name) {
  std::uint64_t bytes = 0;
  for (const auto& parameter : module.parameters(false))
    bytes += parameter.numel() * parameter.element_size();
  api.defineModule(&module, parent, name.c_str(), className(typeid(module)).c_str(), bytes);
  const std::string prefix = name.empty() ? name : name + ".";
  // Not in AgentApi, since the agent may be older than this header.
  static auto* const nameTensor =
      reinterpret_cast<NameTensor*>(dlsym(RTLD_DEFAULT, "tidemark_name_tensor_v1"));
  if (nameTensor) {
    for (const auto& parameter : module.named_parameters(false))
      nameTensor(parameter.value().unsafeGetTensorImpl(), (prefix + parameter.key()).c_str(), true);
    for (const auto& buffer : module.named_buffers(false))
      nameTensor(buffer.value().unsafeGetTensorImpl(), (prefix + buffer.key()).c_str(), false);
  }
  for (const auto& child : module.named_children())
    defineTree(api, *child.value(), &module, prefix + child.key());
}

}  // namespace detail

/// Marks a call of a torch::nn::Module. The outermost one names all of its descendants, as they are
/// registered.
class ModuleScope {
 public:
  /// `name` is for a second model: it goes before the names of that model's modules.
  template <class Module>
  explicit ModuleScope(const Module& module, const char* name = "") {
    using Base = typename decltype(module.children())::value_type::element_type;
    const Base& base = module;
    const detail::AgentApi* api = detail::agent();
    const bool outermost = depth()++ == 0;
    if (!api) return;
    // After an attach, the first modules to be called are inner ones, which cannot tell their names.
    if (!api->enterModule(&base)) {
      if (!outermost) return;
      detail::defineTree<Base>(*api, base, nullptr, name);
      api->enterModule(&base);
    }
    entered_ = &base;
  }
  ModuleScope(const ModuleScope&) = delete;
  ModuleScope& operator=(const ModuleScope&) = delete;
  ~ModuleScope() {
    --depth();
    if (entered_) detail::agent()->exitModule(entered_);
  }

 private:
  static int& depth() {
    thread_local int open = 0;
    return open;
  }

  const void* entered_ = nullptr;
};

/// Calls a module whose forward() has no scope of its own, such as torch::nn::Linear.
template <class Holder, class... Arguments>
auto call(Holder&& holder, Arguments&&... arguments) {
  const ModuleScope scope(*holder);
  return holder->forward(std::forward<Arguments>(arguments)...);
}

/// A named band above the timeline, like Python's record_function.
class PhaseScope {
 public:
  explicit PhaseScope(std::string name) : name_(std::move(name)) {
    if (api_) api_->startPhase(name_.c_str());
  }
  PhaseScope(const PhaseScope&) = delete;
  PhaseScope& operator=(const PhaseScope&) = delete;
  ~PhaseScope() {
    if (api_) api_->endPhase(name_.c_str());
  }

 private:
  const detail::AgentApi* api_ = detail::agent();
  std::string name_;
};

/// Ends a step. A loop that calls one of LibTorch's optimizers does not need it.
inline void endStep() {
  if (const detail::AgentApi* api = detail::agent()) api->endStep();
}

}  // namespace tidemark
