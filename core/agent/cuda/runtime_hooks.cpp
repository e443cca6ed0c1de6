#include "core/agent/cuda/runtime_hooks.h"

#include "core/agent/heap/heap_hooks.h"
#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {
namespace {

int allocatePinned(void** address, std::size_t size, unsigned flags) {
  const int error = original<allocatePinned>.load()(address, size, flags);
  if (error == 0) noticeHeapBlock(*address, size);
  return error;
}

int freePinned(void* address) {
  forgetHeapBlock(address);
  return original<freePinned>.load()(address);
}

int launchGraph(void* graph, void* stream) {
  withRecorder([&](Recorder& recorder) {
    recorder.ring.write(live::GraphLaunch{reinterpret_cast<std::uintptr_t>(graph)});
  });
  return original<launchGraph>.load()(graph, stream);
}

}  // namespace

void addRuntimeHooks(HookList& list) {
  const void* inTorch = list.libraries.find("_ZN2at4cuda9CUDAGraph6replayEv");
  const LoadedObject* torch = inTorch ? list.libraries.objectAt(inTorch) : nullptr;
  if (!torch) return;
  const auto callsOf = [&](const char* symbol) {
    return Hook{
        .symbol = symbol, .original = list.libraries.findAsUsedBy(*torch, symbol), .onlyFrom = inTorch};
  };
  list.add<freePinned>(callsOf("cudaFreeHost"));
  list.add<allocatePinned>(callsOf("cudaHostAlloc"));
  list.add<launchGraph>(callsOf("cudaGraphLaunch"));
}

}  // namespace tidemark::agent
