#include "core/agent/control.h"
#include "core/agent/include/tidemark/tidemark.h"
#include "core/agent/python/python_hooks.h"
#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {
namespace {

bool enterModule(const void* module) {
  bool known = true;
  withRecorder([&](Recorder& recorder) { known = recorder.enterModule(module); });
  return known;
}

void exitModule(const void* module) {
  withRecorder([&](Recorder& recorder) { recorder.exitModule(module); });
}

void defineModule(const void* module, const void* parent, const char* name, const char* className,
                  std::uint64_t parameterBytes) {
  withRecorder(
      [&](Recorder& recorder) { recorder.defineModule(module, parent, name, className, parameterBytes); });
}

template <class Mark>
void markPhase(const char* name) {
  withRecorder([&](Recorder& recorder) { recorder.ring.write(Mark{}, name); });
}

void endStep() {
  withRecorder([](Recorder& recorder) { recorder.ring.write(live::Step{}); });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const detail::AgentApi tidemark_agent_v1{
    enterModule, exitModule, defineModule, markPhase<live::PhaseStart>, markPhase<live::PhaseEnd>, endStep};

// NOLINTNEXTLINE(readability-identifier-naming): trainers look it up by this name
extern "C" [[gnu::visibility("default")]] void tidemark_name_tensor_v1(void* impl, const char* name,
                                                                       bool isParameter) {
  if (!TorchApi::get().layout || !TorchApi::get().isDefined({impl})) return;
  withRecorder([&](Recorder& recorder) {
    recorder.identities.name({impl}, name, isParameter ? live::Parameter : live::NoPurpose);
  });
}

// NOLINTBEGIN(readability-identifier-naming): the Python module looks these up by name, and calls them with
// the GIL
extern "C" [[gnu::visibility("default")]] void tidemark_name_file_v1(const char* path, const char* name) {
  const HeapHooksPause pause;
  const std::scoped_lock lock(shared.mutex);
  StackRecorder::otherNames()[path] = name;
}

/// Once it is true, nothing that the caller does is missed.
extern "C" [[gnu::visibility("default")]] bool tidemark_is_ready_v1() {
  if (!hasStartedRecording()) return false;
  syncPythonHooksNow();
  return true;
}

extern "C" [[gnu::visibility("default")]] bool tidemark_is_recording_v1() {
  return shared.recorder != nullptr;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tidemark::agent
