#pragma once

#include <optional>
#include <variant>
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
  /// How many of the device's events came before it, where the file says; else `time` places it.
  std::optional<std::uint32_t> position;
};

/// What became known of the block that was alive at an address.
struct LateFact {
  /// How many of the device's events came before it.
  std::uint32_t position = 0;
  Address address = 0;
  std::variant<BlockName, Sighting, Use> what;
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
  /// The state before the first event. A reader that gives it vouches that no event is missing and that one
  /// FreeCompleted may be a whole free; it needs no final state, and writes its own notes on coverage.
  std::optional<DeviceState> initialState;
  /// With an initial state: whether it and the events account for reserved memory.
  bool hasSegments = false;
  /// The block size of each Alloc event, in order, where the file has them; 0 leaves one to be worked out.
  std::vector<Bytes> blockSizes;
  /// In these, a moment is a number of events of this trace.
  std::vector<Track> tracks;
  std::vector<ModuleCall> moduleCalls;
  std::vector<HolderSearch> searches;
  std::vector<Range> observed;
  std::vector<Gap> gaps;
  std::vector<StepMark> stepMarks;
  /// In order.
  std::vector<LateFact> lateFacts;
  /// What the format can tell at best. The builder works out history, clock and stacks.
  Coverage atMost{.reserved = true};
  /// How many events the file holds, where `events` has others that stand for its totals.
  std::optional<std::size_t> recordedEvents;
  /// Instead of `events`, from a reader that has to pair them anyway and has too many to copy.
  /// It needs an initial state without blocks.
  std::vector<Event> pairedEvents;
  std::vector<Block> pairedBlocks;
};

/// The tables that a reader fills while it reads.
class Tables {
 public:
  StackTable stacks;
  std::vector<Context> contexts{Context{}};
  std::vector<Shape> shapes{1};
  std::vector<Origin> origins{1};
  std::vector<Holder> holders{1};

  ContextId intern(const Context& context) {
    if (context != contexts[lastContext_]) lastContext_ = find(context);
    return lastContext_;
  }

 private:
  ContextId find(const Context& context);

  ContextId lastContext_ = 0;
  struct Hash {
    std::size_t operator()(const Context& context) const;
  };
  boost::unordered_flat_map<Context, ContextId, Hash> contextIds_{{Context{}, 0}};
};

struct Trace {
  Tables tables;
  std::vector<DeviceTrace> devices;
  AllocatorSettings settings;
  Notes notes;
  std::vector<Module> modules{1};
  /// Each rank in them becomes a device without allocations.
  Statistics statistics;
  bool seesTeardown = false;
  std::vector<KeptStorage> keptStorages;
  ProcessFacts process;
  /// Instead of all that, if the file is a list of snapshots. Each has a name.
  std::vector<Trace> ranks;
  std::string name;
};

}  // namespace tidemark
