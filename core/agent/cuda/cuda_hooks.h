#pragma once

#include "core/agent/loader/hook.h"
#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {

void addCudaHooks(HookList& list);

/// Tells a recorder that is not yet in use what to expect of the allocator.
void prepareForCuda(Recorder& recorder);
/// Starts to follow the allocator's trace, if CUDA is in use by now. It calls PyTorch, so not under the
/// recorder's lock.
void joinCudaAllocator();
/// Call it when CUDA is known or likely to be in use.
void noteIfCudaIsUnrecordable();

/// c10::reportMemoryUsageToProfiler, for a GPU or another accelerator.
void reportAcceleratorUsage(TorchDevice device, const UsageReport& usage);

}  // namespace tidemark::agent
