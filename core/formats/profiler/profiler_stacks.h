#pragma once

#include "core/formats/profiler/profiler_events.h"

namespace tidemark {

/// The frame for a name such as "model.py(12): forward" or "aten::add".
FrameId internProfilerFrame(StackTable& stacks, std::string_view name);

/// Gives each memory event the stack, module and input shapes of the scopes around it on its thread.
void findStacks(ProfilerEvents& events, Tables& tables);

}  // namespace tidemark
