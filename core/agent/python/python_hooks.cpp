#include "core/agent/python/python_hooks.h"

#include <unistd.h>

#include "core/agent/python/module_names.h"

// Every call of a module runs one Python function, Module._wrapped_call_impl. A function object points to the
// C code that runs it, and the hook replaces that pointer. Nothing in Python or PyTorch can tell.
namespace tidemark::agent {
namespace {

/// Guarded by the GIL, and never destroyed, since the interpreter may be gone by then.
struct Hooked {
  Object function;
  Vectorcall runFunction = nullptr;
  /// Shared with a call that is using it, since a finalizer may let go of the GIL meanwhile.
  std::shared_ptr<ModuleNames> names;
};

Hooked& hooked() {
  static Hooked* const instance = new Hooked;
  return *instance;
}

/// The serial of the recording that the hook is set up for; 0 for none.
std::atomic<std::uint64_t> hookedSerial = 0;
/// The process in which a sync is under way, since a forked child inherits this but not the thread.
std::atomic<pid_t> syncingIn = 0;

/// Returns the module as which the call was recorded, if it was.
[[gnu::hot, gnu::noinline]] const PyObject* enter(PyObject* module) {
  bool current = false;
  bool known = false;
  withRecorder([&](Recorder& recorder) {
    current = recorder.serial == hookedSerial;
    known = current && recorder.enterModule(module);
  });
  if (!current || known) return known ? module : nullptr;
  const PyObject* counted = nullptr;
  unlessOutOfMemory([&] {
    if (const std::shared_ptr<ModuleNames> names = hooked().names)
      counted = names->describe(Object::borrowed(module));
  });
  if (counted) withRecorder([&](Recorder& recorder) { recorder.enterModule(counted); });
  return counted;
}

[[gnu::hot, gnu::noinline]] void leave(const PyObject* module) {
  withRecorder([&](Recorder& recorder) { recorder.exitModule(module); });
}

/// It has nothing to destroy, because Python ends a daemon thread by unwinding its stack.
PyObject* callModule(PyObject* function, PyObject* const* arguments, std::size_t count, PyObject* keywords) {
  const bool hasSelf = (count << 1) != 0;  // the top bit is a flag
  const PyObject* entered = hasSelf ? enter(arguments[0]) : nullptr;
  PyObject* result = hooked().runFunction(function, arguments, count, keywords);
  if (entered) leave(entered);
  return result;
}

void forgetModule(PyObject* reference) {
  unlessOutOfMemory([&] {
    if (hooked().names) hooked().names->forget(reference);
  });
}

Vectorcall& runnerOf(const Object& function) {
  const auto offset = fieldOf<std::size_t>(python().functionType, PythonLayout::kTypeCallOffset);
  return *reinterpret_cast<Vectorcall*>(reinterpret_cast<char*>(function.get()) + offset);
}

void setRunner(const Object& function, Vectorcall runner) {
  if (python().setVectorcall) return python().setVectorcall(function.get(), runner);
  runnerOf(function) = runner;
}

void unhook() {
  Hooked& state = hooked();
  // If another tool has put its own in front, that one still calls this.
  if (state.function && runnerOf(state.function) == callModule)
    setRunner(std::exchange(state.function, {}), state.runFunction);
  state.names.reset();
}

void noteLack(std::string_view text) {
  withRecorder([&](Recorder& recorder) { recorder.note(text, {.urgent = true}); });
}

void hook(const TorchClasses& classes) {
  Hooked& state = hooked();
  state.names = std::make_shared<ModuleNames>(classes, newFunction<forgetModule>("forget_module"));
  const Object function = Object::borrowed(classes.module).field("_wrapped_call_impl");
  if (!function.isA(python().functionType)) {
    noteLack("This PyTorch calls its modules in a way that is not known, so modules are missing.");
  } else if (!state.function) {
    state.runFunction = runnerOf(function);
    setRunner(state.function = function, callModule);
  }
  if (classes.readsTensors) return adoptAllTensors(classes);
  if (TorchApi::get().layout) {
    noteLack(
        "The layout of this PyTorch's Python objects is not known, so older tensors and the sizes of "
        "parameters are missing.");
  }
}

/// Needs the GIL.
void sync() {
  for (std::uint64_t wanted = 0; (wanted = currentSerial()) != hookedSerial; hookedSerial = wanted) {
    unhook();
    if (wanted == 0) continue;
    const std::optional<TorchClasses> classes = TorchClasses::find();
    if (!classes) return;  // it is tried again
    hook(*classes);
    withRecorder([flag = findCollectorFlag()](Recorder& recorder) { recorder.collectorFlag = flag; });
  }
}

int syncOnMainThread(void* /*unused*/) {
  // Even beside the agent's own thread, which is then still waiting for the GIL.
  if (python().running()) unlessOutOfMemory(sync);
  return 0;
}

void* syncOnOwnThread(void* /*unused*/) {
  if (python().running()) {
    const int state = python().takeGil();
    unlessOutOfMemory(sync);
    python().releaseGil(state);
  }
  syncingIn = 0;
  return nullptr;
}

}  // namespace

void syncPythonHooksNow() {
  if (PythonApi::get() && python().hasGil) syncOnMainThread(nullptr);
}

void syncPythonHooks(bool onMainThread) {
  if (!PythonApi::get() || !python().hasGil || !python().running() || currentSerial() == hookedSerial) return;
  if (onMainThread) {
    python().addPendingCall(syncOnMainThread, nullptr);
  } else if (syncingIn.exchange(getpid()) != getpid()) {
    startThread(syncOnOwnThread);
  }
}

}  // namespace tidemark::agent
