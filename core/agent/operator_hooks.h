#pragma once

#include "core/agent/loader/hook.h"
#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {

/// Hooks on the functions that make a tensor's storage, which see its shape. They hold no lock, so they also
/// do what the recorder wants done: they start and stop watching operators, and ask for searches for holders.
void addOperatorHooks(HookList& list);
void watchOperators(OperatorWatch wanted);

}  // namespace tidemark::agent
