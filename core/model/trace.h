#pragma once

#include <optional>
#include <vector>

#include "core/model/recording.h"

/// What a reader hands to the builder: the facts of a file, not yet paired or checked.
namespace tidemark {

constexpr Address kUnknownDriverFree = ~Address{0};

struct TraceEvent {
  /// For an OOM, the driver's free bytes instead.
  Address address = 0;
  Bytes size = 0;
  Microseconds time = 0;
  StackId stack = kEmptyStack;
  ContextId context : 28 = 0;
  Action action : 4 = Action::Other;
};

struct DeviceState {
  std::vector<Segment> segments;
  /// The active blocks; those that only wait for another stream have `released` 0.
  std::vector<Block> blocks;
};

struct Annotation {
  StringId name = kEmptyString;
  Microseconds time = 0;
  bool start = true;
};

struct DeviceTrace {
  DeviceKind kind = DeviceKind::Accelerator;
  int index = 0;
  std::vector<TraceEvent> events;
  std::vector<Annotation> annotations;
  /// The state after the last event, if the file has it.
  std::optional<DeviceState> finalState;
  /// The file ends inside that state.
  bool finalStateIsPartial = false;
};

/// The tables that a reader fills while it reads.
class Tables {
 public:
  StackTable stacks;
  std::vector<Context> contexts{Context{}};

  ContextId intern(const Context& context) {
    if (context != contexts[lastContext_]) lastContext_ = find(context);
    return lastContext_;
  }

 private:
  ContextId find(const Context& context);

  ContextId lastContext_ = 0;
  HashMap<std::tuple<std::uint64_t, PoolId, StringId, StringId, StringId>, ContextId> contextIds_{{{}, 0}};
};

struct Trace {
  Tables tables;
  std::vector<DeviceTrace> devices;
  AllocatorSettings settings;
  std::vector<std::string> notes;
};

}  // namespace tidemark
