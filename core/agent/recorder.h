#pragma once

#include <mutex>

#include "core/agent/cuda_tracker.h"
#include "core/agent/stack_recorder.h"
#include "core/agent/threads.h"

namespace tidemark::agent {

/// The autograd node that a thread is running.
struct RunningNode {
  /// Null outside any.
  const char* mangledClass = nullptr;
  live::Field forwardStack = 0;
  live::Field module = 0;
  const void* pythonFrame = nullptr;
  /// How many modules were open when it started; more means that a checkpoint is being recomputed.
  std::size_t openModules = 0;
};

/// One recording: turns what the hooks see into records. It is used only through withRecorder().
class Recorder {
 public:
  Recorder(const live::Descriptor& ringMemory, Unwinder unwinder);

  void note(std::string_view text, bool urgent = false);
  live::Field currentStack();
  live::Field currentModule();
  live::Alloc describeAllocation(live::Field device, live::Field address, live::Field bytes);
  void free(live::Field device, live::Field address, live::Field bytes = 0);

  /// An empty class hides the module. Modules that agree in all but `object` are one.
  void defineModule(const void* object, const void* parent, std::string_view name, std::string_view className,
                    live::Field parameterBytes);
  void forgetModule(const void* object) { moduleOfObject_.erase(object); }
  bool knowsModule(const void* object) const { return moduleOfObject_.contains(object); }
  void enterModule(const void* object);
  void exitModule(const void* object);

  void markParameterStorage(live::Field address) { parameterStorages_.insert(address); }
  void save(live::Field bytes, const Storage& storage);
  void numberNode(std::uint64_t sequence);
  /// Returns the node that was running, for endNode().
  RunningNode startNode(std::uint64_t sequence, const char* mangledClass);
  void endNode(const RunningNode& outer);

  /// Differs from that of every earlier recording in this process.
  const std::uint64_t serial;
  RingWriter ring;
  CudaTracker cuda{*this};

 private:
  struct ThreadState;
  struct Origin {
    std::uint64_t sequence = ~std::uint64_t{0};
    std::uint32_t stack = 0;
    std::uint32_t module = 0;
  };

  ThreadState& thread();
  live::Field rss();
  /// A C++ program that names no modules has them told from its stacks.
  bool infersModules() const { return native_ && modules_.empty(); }
  void sampleRss();

  bool native_;
  StackRecorder stacks_;
  live::Descriptor statm_;
  live::Field rss_ = 0;
  std::chrono::steady_clock::time_point rssReadAt_;
  live::Field sampledRss_ = 0;
  live::Field threads_ = 0;
  HashSet<std::string> notes_;
  HashMap<std::pair<live::Field, std::string>, live::Field> modules_;
  HashMap<const void*, live::Field> moduleOfObject_;
  HashSet<live::Field> parameterStorages_;
  /// Where the newest autograd nodes were made, by thread and then by sequence number.
  std::array<std::vector<Origin>, 32> origins_;
  std::size_t lastForwardThread_ = 0;
};

/// Never destroyed, since threads may allocate while the process exits.
struct SharedRecorder {
  BriefLock mutex;
  std::atomic<Recorder*> recorder = nullptr;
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

}  // namespace tidemark::agent
