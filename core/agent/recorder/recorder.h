#pragma once

#include <mutex>

#include "core/agent/loader/threads.h"
#include "core/agent/recorder/cuda_tracker.h"
#include "core/agent/recorder/heap_samples.h"
#include "core/agent/recorder/identities.h"
#include "core/agent/recorder/node_origins.h"
#include "core/agent/recorder/search_cue.h"
#include "core/agent/recorder/stack_recorder.h"

namespace tidemark::agent {

/// The autograd node that a thread is running.
struct RunningNode {
  /// Its class's virtual table; null outside any node.
  const void* nodeClass = nullptr;
  live::Field forwardStack = 0;
  live::Field module = 0;
  const void* pythonFrame = nullptr;
  /// How many modules were open when it started; more means that a checkpoint is being recomputed.
  std::size_t openModules = 0;
};

/// One recording: turns what the hooks see into records. It is used only through withRecorder().
class Recorder {
 public:
  Recorder(const Descriptor& ringMemory, Unwinder unwinder);

  /// Each text is noted once.
  void note(std::string_view text, live::Note flags = {});
  live::Field currentStack();
  live::Field currentModule();
  live::IdentifiedAlloc describeAllocation(live::Field device, live::Field address, live::Field bytes);
  void free(live::Field device, live::Field address, live::Field bytes = 0);
  /// What a program held when it ended says more than the zero that Python's shutdown leaves.
  void endIfShuttingDown();
  /// Call it before any part of the free of a tensor.
  void beforeFree();

  /// An empty class hides the module. Modules that agree in all but `object` are one.
  void defineModule(const void* object, const void* parent, std::string_view name, std::string_view className,
                    std::optional<live::Field> parameterBytes);
  void forgetModule(const void* object) { moduleOfObject_.erase(object); }
  /// As named_modules() has it, if the module is defined and not hidden.
  std::optional<std::string> nameOfModule(const void* object) const;
  /// Returns false if the module has to be defined first.
  bool enterModule(const void* object);
  void exitModule(const void* object);

  void markParameterStorage(live::Field address) { parameterStorages_.insert(address); }
  void save(live::Field bytes, const Storage& storage);
  void numberNode(std::uint64_t torchThread, std::uint64_t sequence);
  /// Returns the node that was running, for endNode().
  RunningNode startNode(const void* node);
  void endNode(const void* node, const RunningNode& outer);

  /// Differs from that of every earlier recording in this process.
  const std::uint64_t serial;
  RingWriter ring;
  CudaTracker cuda{*this, ring};
  HeapSamples heap;
  Identities identities{ring};
  SearchCue searchCue;
  /// See findCollectorFlag().
  const int* collectorFlag = nullptr;

 private:
  struct ThreadState;
  /// A call that has not returned. Those of one thread are linked by their places in `openCalls_`.
  struct OpenCall {
    const void* object = nullptr;
    live::Field module = 0;
    bool reported = false;
    std::size_t outer = 0;
    WaitingFrame caller;
  };

  ThreadState& thread();
  live::Field rss();
  /// A C++ program that names no modules has them told from its stacks.
  bool infersModules() const { return native_ && modules_.empty(); }
  void sampleRss();
  void sampleMallocHeap();

  bool native_;
  /// What the last live::Collection said.
  std::optional<bool> collecting_;
  StackRecorder stacks_;
  Descriptor statm_;
  live::Field rss_ = 0;
  std::chrono::nanoseconds rssReadAt_ = -std::chrono::seconds(1);
  std::uint64_t equalReadings_ = 0;
  live::Field sampledRss_ = 0;
  const char* firstBreak_;
  live::Field sampledMallocHeap_ = 0;
  live::Field threads_ = 0;
  HashSet<std::string> notes_;
  HashMap<std::pair<live::Field, std::string>, live::Field> modules_;
  HashMap<const void*, live::Field> moduleOfObject_;
  HashSet<live::Field> parameterStorages_;
  /// By id.
  std::vector<std::size_t> moduleDepths_{0};
  std::vector<std::string> moduleNames_{1};
  /// The first stands for no call.
  std::vector<OpenCall> openCalls_{1};
  std::vector<std::size_t> spareCalls_;
  NodeOrigins origins_;
};

enum class OperatorWatch : std::uint8_t {
  Off,
  /// PyTorch takes another path to an operator that has a callback. One that does nothing keeps the native
  /// stacks of later steps like those that were observed.
  Idle,
  On,
};

/// Never destroyed, since threads may allocate while the process exits.
struct SharedRecorder {
  BriefLock mutex;
  std::atomic<Recorder*> recorder = nullptr;
  /// That of the newest recorder.
  std::atomic<std::uint64_t> serial = 0;
  /// What the recorder wants done, but cannot do under its lock. See operator_hooks.h.
  std::atomic<OperatorWatch> wantsOperators = OperatorWatch::Off;
  std::atomic<bool> wantsSearch = false;
};
extern SharedRecorder shared;

inline bool recording() {
  return shared.recorder.load(std::memory_order_relaxed) != nullptr;
}

/// Calls `use`, if a recording is on. It must not call PyTorch or take the GIL, whose locks come first.
template <class Use>
void withRecorder(Use use) {
  if (!recording()) return;
  const std::scoped_lock lock(shared.mutex);
  Recorder* recorder = shared.recorder;
  if (!recorder || recorder->ring.failed()) return;
  try {
    use(*recorder);
  } catch (const std::bad_alloc&) {
    recorder->ring.fail(live::Ring::OutOfMemory);
  }
}

/// Of the recording that is on; 0 for none.
inline std::uint64_t currentSerial() {
  std::uint64_t serial = 0;
  withRecorder([&](Recorder& recorder) { serial = recorder.serial; });
  return serial;
}

/// Exceptions must not pass into the interpreter.
template <class Work>
void unlessOutOfMemory(Work work) try {
  work();
} catch (const std::bad_alloc&) {
  withRecorder([](Recorder& recorder) { recorder.ring.fail(live::Ring::OutOfMemory); });
}

}  // namespace tidemark::agent
