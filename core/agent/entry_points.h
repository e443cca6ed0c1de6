#pragma once

#include "core/agent/loader/hook.h"

namespace tidemark::agent {

constexpr const char* kAllocCpuSymbol = "_ZN3c109alloc_cpuEm";

/// The functions of PyTorch that the agent also exports. In a launched program their calls arrive before any
/// hook is set, and the first one starts the agent.
void addEntryPointHooks(HookList& list);

}  // namespace tidemark::agent
