#include "core/agent/python_hooks.h"

#include <unistd.h>

#include "core/agent/hooks_source.h"
#include "core/agent/recorder.h"
#include "core/agent/threads.h"

namespace tidemark::agent {
namespace {

/// Guarded by the GIL.
struct Interpreter {
  PyObject* globals = nullptr;
  PyObject* selfName = nullptr;
  PyObject* callCode = nullptr;
  /// Returns the compiler's frame hook while replacing it; None if this PyTorch has no such function.
  PyObject* swapFrameHook = nullptr;
} interpreter;

/// The serial of the recording that the hooks are set up for; 0 for none.
std::atomic<std::uint64_t> hookedSerial = 0;
/// The process in which a sync is under way, since a forked child inherits this but not the thread.
std::atomic<pid_t> syncingIn = 0;

const PythonApi& python() {
  return *PythonApi::get();
}

PyObject* none() {
  python().addReference(python().none);
  return python().none;
}

/// Calls a function of hooks.py. The compiler's frame hook is taken away meanwhile, or it would compile it.
PyObject* callScript(const char* name, PyObject* argument) {
  const PythonApi& api = python();
  const bool swaps = interpreter.swapFrameHook && interpreter.swapFrameHook != api.none;
  PyObject* hook = swaps ? api.callFunction(interpreter.swapFrameHook, "(O)", api.none) : nullptr;
  if (!hook) api.clearError();
  PyObject* result = api.callFunction(api.dictItem(interpreter.globals, name), "(O)", argument);
  if (!hook) return result;
  std::array<PyObject*, 3> error{};
  api.fetchError(error.data(), &error[1], &error[2]);
  api.dropReference(api.callFunction(interpreter.swapFrameHook, "(O)", hook));
  api.dropReference(hook);
  api.restoreError(error[0], error[1], error[2]);
  return result;
}

PyObject* enter(PyObject* /*self*/, PyObject* module) {
  bool known = true;
  withRecorder([&](Recorder& recorder) {
    known = recorder.knowsModule(module);
    recorder.enterModule(module);
  });
  if (known) return none();
  PyObject* result = callScript("describe", module);
  if (result) withRecorder([&](Recorder& recorder) { recorder.enterModule(module); });
  return result;  // null only for a KeyboardInterrupt or the like, which is the trainer's
}

PyObject* leave(PyObject* /*self*/, PyObject* module) {
  withRecorder([&](Recorder& recorder) { recorder.exitModule(module); });
  return none();
}

/// A sys.monitoring callback, whose first argument is the code that is running.
template <auto kHandle>
PyObject* monitor(PyObject* /*self*/, PyObject* const* arguments, ssize_t /*count*/) {
  if (arguments[0] != interpreter.callCode || !recording()) return none();
  PyObject* frame = python().currentFrame();
  PyObject* module = frame ? python().frameVariable(frame, interpreter.selfName) : nullptr;
  if (!module) {
    python().clearError();
    return none();
  }
  PyObject* result = kHandle(nullptr, module);
  python().dropReference(module);
  return result;
}

PyObject* configure(PyObject* /*self*/, PyObject* arguments) {
  PyObject* parameterClass = nullptr;
  if (!python().parseTuple(arguments, "OOO", &parameterClass, &interpreter.callCode,
                           &interpreter.swapFrameHook))
    return nullptr;
  python().addReference(arguments);
  if (python().layout) TorchApi::get().parameterClass = parameterClass;
  return none();
}

PyObject* define(PyObject* /*self*/, PyObject* arguments) {
  PyObject* module = nullptr;
  PyObject* parent = nullptr;
  const char* name = nullptr;
  const char* className = nullptr;
  unsigned long long bytes = 0;
  if (!python().parseTuple(arguments, "OOssK", &module, &parent, &name, &className, &bytes)) return nullptr;
  withRecorder([&](Recorder& recorder) {
    recorder.defineModule(module, parent == python().none ? nullptr : parent, name, className, bytes);
  });
  return none();
}

PyObject* forget(PyObject* /*self*/, PyObject* arguments) {
  const void* address = nullptr;
  PyObject* reference = nullptr;
  if (!python().parseTuple(arguments, "KO", &address, &reference)) return nullptr;
  withRecorder([&](Recorder& recorder) { recorder.forgetModule(address); });
  return none();
}

PyObject* adopt(PyObject* /*self*/, PyObject* arguments) {
  Tensor tensor{};
  unsigned long long purpose = 0;
  if (!python().parseTuple(arguments, "KK", &tensor.impl, &purpose)) return nullptr;
  const Storage storage = TorchApi::get().layout ? TorchApi::storageOf(tensor) : Storage();
  if (storage.data == 0 || storage.device.type > TorchDevice::kCuda) return none();
  withRecorder([&](Recorder& recorder) {
    if (purpose == live::Parameter) recorder.markParameterStorage(storage.data);
    // The CUDA allocator lists its own blocks; those only get a purpose here.
    const bool sized = storage.device.type == TorchDevice::kCpu && storage.ownsData;
    recorder.ring.write(
        live::OlderBlock{{storage.device.code(), storage.data, sized ? storage.bytes : 0}, purpose});
  });
  return none();
}

PyObject* note(PyObject* /*self*/, PyObject* arguments) {
  const char* text = nullptr;
  if (!python().parseTuple(arguments, "s", &text)) return nullptr;
  withRecorder([&](Recorder& recorder) { recorder.note(text); });
  return none();
}

PyObject* expectOptimizer(PyObject* /*self*/, PyObject* /*arguments*/) {
  withRecorder([](Recorder& recorder) { recorder.ring.write(live::HasOptimizer{}); });
  return none();
}

/// In Python this would let go of the GIL while holding every object, even tuples that are still being built.
PyObject* instances(PyObject* /*self*/, PyObject* wanted) {
  const PythonApi& api = python();
  PyObject* all = api.callMethod(api.dictItem(interpreter.globals, "gc"), "get_objects", nullptr);
  PyObject* found = all ? api.buildValue("[]") : nullptr;
  for (ssize_t i = 0; found && i < api.listSize(all); ++i) {
    PyObject* type = api.typeOf(api.listItem(all, i));
    if (api.isSubtype(type, wanted) && api.listAppend(found, api.listItem(all, i)) != 0) api.clearError();
    api.dropReference(type);
  }
  api.dropReference(all);
  return found;
}

/// A PyMethodDef.
struct Method {
  enum Convention : int { Tuple = 0x1, OneObject = 0x8, Vector = 0x80 };  // NOLINT(performance-enum-size)

  template <class Function>
  Method(const char* name, Function* function, Convention convention)
      : name(name), function(reinterpret_cast<void*>(function)), convention(convention) {}

  const char* name;
  void* function;
  Convention convention;
  const char* documentation = nullptr;
};

bool loadScript() {
  static const std::array kMethods{Method("enter", enter, Method::OneObject),
                                   Method("leave", leave, Method::OneObject),
                                   Method("on_start", monitor<enter>, Method::Vector),
                                   Method("on_end", monitor<leave>, Method::Vector),
                                   Method("configure", configure, Method::Tuple),
                                   Method("define", define, Method::Tuple),
                                   Method("forget", forget, Method::Tuple),
                                   Method("adopt", adopt, Method::Tuple),
                                   Method("note", note, Method::Tuple),
                                   Method("expect_optimizer", expectOptimizer, Method::Tuple),
                                   Method("instances", instances, Method::OneObject)};
  const PythonApi& api = python();
  PyObject* native = api.buildValue("{}");
  PyObject* globals = native ? api.buildValue("{sssOsN}", "__name__", "tidemark_agent", "__builtins__",
                                              api.builtins(), "native", native)
                             : nullptr;
  if (!globals) return false;
  for (const Method& method : kMethods) {
    PyObject* function = api.newFunction(&method, nullptr, nullptr);
    if (!function || api.setDictItem(native, method.name, function) != 0) return false;
  }
  constexpr int kFileInput = 257;
  PyObject* code = api.compile(kHooksSource, "<tidemark>", kFileInput);
  interpreter.selfName = code ? api.buildValue("s", "self") : nullptr;
  if (!interpreter.selfName || !api.evaluate(code, globals, globals)) return false;
  interpreter.globals = globals;
  return true;
}

std::uint64_t wantedSerial() {
  std::uint64_t serial = 0;
  withRecorder([&](Recorder& recorder) { serial = recorder.serial; });
  return serial;
}

/// Needs the GIL. Returns false, with Python's error set, if a signal's exception arrived meanwhile.
bool sync() {
  const PythonApi& api = python();
  if (!interpreter.globals && !loadScript()) {
    api.clearError();
    hookedSerial = wantedSerial();
    withRecorder([](Recorder& recorder) {
      recorder.note("The Python hooks could not be loaded, so modules are missing.", true);
    });
  }
  while (wantedSerial() != hookedSerial) {
    const std::uint64_t wanted = wantedSerial();
    PyObject* result = interpreter.globals ? callScript(wanted ? "start" : "stop", api.none) : nullptr;
    api.dropReference(result);
    if (result != api.none)
      return result != nullptr || !interpreter.globals;  // PyTorch is still being imported
    hookedSerial = wanted;
  }
  return true;
}

int syncOnMainThread(void* /*unused*/) {
  if (syncingIn.exchange(getpid()) == getpid()) return 0;
  const bool interrupted = python().running() && !sync();
  syncingIn = 0;
  return interrupted ? -1 : 0;
}

void* syncOnOwnThread(void* /*unused*/) {
  if (python().running()) {
    const int state = python().takeGil();
    if (!sync()) python().clearError();
    python().releaseGil(state);
  }
  syncingIn = 0;
  return nullptr;
}

}  // namespace

void syncPythonHooks(bool onMainThread) {
  if (!PythonApi::get() || !python().running() || wantedSerial() == hookedSerial) return;
  if (onMainThread) {
    python().addPendingCall(syncOnMainThread, nullptr);
  } else if (syncingIn.exchange(getpid()) != getpid()) {
    startThread(syncOnOwnThread);
  }
}

}  // namespace tidemark::agent
