#pragma once

#include "core/agent/loader/hook.h"

namespace tidemark::agent {

/// Follows PyTorch's calls of the CUDA runtime that no allocator reports: pinned memory, and replays of
/// graphs.
void addRuntimeHooks(HookList& list);

}  // namespace tidemark::agent
