#pragma once

#include "core/agent/loader/hook.h"

namespace tidemark::agent {

/// For `backend:cudaMallocAsync`, which has neither a trace nor reports: follows its calls of the CUDA
/// runtime, and takes the totals from the driver's pool, as PyTorch's own statistics do.
void addMallocAsyncHooks(HookList& list);

}  // namespace tidemark::agent
