#pragma once

#include "core/model/trace.h"

namespace tidemark {

class JsonStream;

using Nanoseconds = std::int64_t;

/// Something that ran on a thread for a while.
struct ProfilerScope {
  enum class Kind : std::uint8_t { Operator, BackwardNode, Annotation, Function, Module };

  Nanoseconds start = 0;
  Nanoseconds end = 0;
  StringId name = kEmptyString;
  StringId shapes = kEmptyString;
  /// Before the profiler traced Python calls, each operator held its stack as text.
  StringId callStack = kEmptyString;
  /// What links a forward operator to the node that undoes it; -1 if nothing does.
  std::int32_t sequence = -1;
  ModuleId module = kNoModule;
  Kind kind = Kind::Operator;
};

struct ProfilerThread {
  std::int64_t process = 0;
  /// Outer before inner, and earlier before later.
  std::vector<ProfilerScope> scopes;
  bool hasPython = false;
};

struct ProfilerMemoryEvent {
  Nanoseconds time = 0;
  /// 0 in traces from before PyTorch 1.10.
  Address address = 0;
  /// Negative for a free.
  Bytes bytes = 0;
  /// After the event; -1 where the trace has none.
  Bytes totalAllocated = -1;
  Bytes totalReserved = -1;
  std::uint32_t thread = 0;
  bool failed = false;
  StackId stack = kEmptyStack;
  ContextId context = 0;
};

struct ProfilerDevice {
  std::int64_t process = 0;
  bool isCpu = false;
  int index = 0;
  /// In the order of time.
  std::vector<ProfilerMemoryEvent> events;
};

struct ProfilerEvents {
  std::vector<ProfilerThread> threads;
  std::vector<ProfilerDevice> devices;
};

/// Reads the rest of the `traceEvents` array that `json` is in.
ProfilerEvents readProfilerEvents(JsonStream& json, StackTable& strings);

}  // namespace tidemark
