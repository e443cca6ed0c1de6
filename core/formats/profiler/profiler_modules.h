#pragma once

#include "core/formats/profiler/profiler_events.h"

namespace tidemark {

/// A ModuleCall, before it is placed among the events of a device.
struct TimedModuleCall {
  std::int64_t process = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  ModuleId module = kNoModule;
  std::uint32_t depth = 0;
  bool backward = false;
};

/// Adds the modules that the `nn.Module:` scopes name to `trace`, and marks those scopes, and the backward
/// nodes of their operators, with them. Returns the calls in the order of entry.
std::vector<TimedModuleCall> findModules(std::vector<ProfilerThread>& threads, Trace& trace);

}  // namespace tidemark
