#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/provenance.h"
#include "core/model/allocator_settings.h"
#include "core/model/block_details.h"
#include "core/model/modules.h"
#include "core/model/notes.h"
#include "core/model/stack_table.h"
#include "core/model/statistics.h"

namespace tidemark {

/// (0, 0) is the default pool; CUDA graphs and `MemPool`s have others.
using PoolId = std::pair<std::uint64_t, std::uint64_t>;

/// What many events have in common.
struct Context {
  std::uint64_t stream = 0;
  PoolId pool;
  StringId metadata = kEmptyString;
  StringId compileContext = kEmptyString;
  /// The forward call behind a backward allocation, as preformatted text.
  StringId forwardFrames = kEmptyString;
  /// The input shapes of the operator that allocated, as text.
  StringId shapes = kEmptyString;
  /// The innermost one that was running, or whose backward pass was.
  ModuleId module = kNoModule;
  /// Where the file states it.
  std::optional<Category> category;
  OriginId origin = kNoOrigin;
  ShapeId shape = kNoShape;

  bool operator==(const Context&) const = default;
};

/// One allocation. It is active from `born` up to, but not at, `freed`.
struct Block {
  Address address = 0;
  Bytes requested = 0;
  /// With the allocator's rounding and any remainder that it did not split off.
  Bytes size = 0;
  /// 0 if it is older than the trace.
  Moment born = 0;
  /// When the program let go of it. Other streams can keep it active until `freed`.
  Moment released = kNever;
  Moment freed = kNever;
  StackId stack = kEmptyStack;
  StackId freeStack = kEmptyStack;
  ContextId context = 0;

  bool liveAt(Moment moment) const { return born <= moment && moment < freed; }
};

/// A reserved address range. An expandable segment is several, cut wherever it was mapped or unmapped.
struct Segment {
  Address address = 0;
  Bytes size = 0;
  Moment born = 0;
  Moment freed = kNever;
  ContextId context = 0;
  bool expandable = false;

  Address end() const { return address + static_cast<Address>(size); }
  bool liveAt(Moment moment) const { return born <= moment && moment < freed; }
};

/// An event that reserves or returns memory.
struct SegmentChange {
  Address address = 0;
  Bytes size = 0;
  Moment moment = 0;
  StackId stack = kEmptyStack;
  ContextId context = 0;
  /// What it really did to reserved memory, which in a damaged trace may be less than `size`.
  Bytes delta = 0;
};

struct Oom {
  Moment moment = 0;
  Bytes size = 0;
  std::optional<Bytes> driverFree;
  StackId stack = kEmptyStack;
  ContextId context = 0;
};

struct Event {
  /// Never decreases along a device's events.
  Microseconds time = 0;
  /// By `action`, an index into the device's blocks, segment changes or OOMs.
  std::uint32_t subject = 0;
  Action action = Action::Other;

  /// Of an allocation or a free.
  BlockId block() const { return BlockId(subject); }
};

/// A `record_function` scope.
struct Span {
  StringId name = kEmptyString;
  Range range;
};

/// A figure of the whole process that was sampled as it ran.
struct Track {
  enum class Kind : std::uint8_t {
    Rss,
    VirtualSize,
    WorkerRss,
    ProcessGpu,
    AnonymousRss,
    WorkerPrivate,
    MallocHeap
  };
  struct Sample {
    Moment moment = 0;
    Bytes bytes = 0;
  };

  Kind kind = Kind::Rss;
  /// In order. Each holds until the next.
  std::vector<Sample> samples;

  std::string_view name() const;
  /// It serves the verdict on leaks, and would only repeat the shape of RSS in a table or chart.
  bool isAuxiliary() const { return kind == Kind::AnonymousRss || kind == Kind::MallocHeap; }
};

/// `Host` is the pinned memory that PyTorch caches, and `Cpu` ordinary memory. `Heap` is a sample of what a
/// process holds besides its tensors.
enum class DeviceKind : std::uint8_t { Accelerator, Host, Cpu, Heap };

/// What a recording can tell about a device. Views ask this, never which format it came from.
struct Coverage {
  bool history = false;
  bool clock = false;
  bool stacks = false;
  bool reserved = false;
  /// False when blocks are missing, so that figures are lower bounds.
  bool everyBlock = true;
  /// False for a counter that the file cannot tell. Blocks then have the one size that it does give.
  bool requested = true;
  bool allocated = true;
  bool active = true;
  /// False when addresses are made up, and only tell blocks apart.
  bool addresses = true;
  /// False when reserved memory is unknown or only a total, so that no block can be placed in a segment.
  bool segments = true;
  /// False when there are only the counters in Recording::statistics. The device's index is then a rank.
  bool allocations = true;
  /// False when times count from the recording's own start, and so cannot be compared with another's.
  bool sharedClock = true;
  /// True when every free that Python's collector made has a stack that says so.
  bool collections = false;
  /// False when the blocks are those of malloc, whatever they hold.
  bool tensors = true;
};

/// A stretch of a long run whose events the file has dropped.
struct Gap {
  /// The events that stand for it: the frees of what was gone by its end, and the allocations of what was
  /// new.
  Range range;
  /// As StepMark counts them.
  std::uint64_t countedSteps = 0;
  /// How many events were left out of this gap and all earlier ones, if the reader counts them.
  std::optional<std::uint64_t> droppedSoFar;
};

/// Where the recorder counted a step: an optimizer's update, or else a call of the model. A turn of the
/// program's loop may have several.
struct StepMark {
  Moment moment = 0;
  std::uint64_t number = 0;
};

struct Device {
  DeviceKind kind = DeviceKind::Accelerator;
  int index = 0;
  Coverage has;
  Rounding rounding;
  /// As the file holds them; `events` also has the frees that a damaged trace left out.
  std::size_t recordedEvents = 0;

  std::vector<Event> events;
  /// By `born`, which is also the order in which the timeline stacks them.
  std::vector<Block> blocks;
  std::vector<Segment> segments;
  std::vector<SegmentChange> segmentChanges;
  std::vector<Oom> ooms;
  std::vector<Span> spans;
  std::vector<Track> tracks;
  std::vector<ModuleCall> moduleCalls;
  /// Metadata attached after the allocation.
  BlockAttribute<StringId> lateMetadata;
  BlockAttribute<BlockName> names;
  BlockAttribute<Sighting> sightings;
  /// In order. Empty if the recording cannot tell what holds a block.
  std::vector<HolderSearch> searches;
  /// All those within `observed`.
  BlockAttribute<Use> uses;
  std::vector<Range> observed;
  std::vector<Gap> gaps;
  /// Only if the recording lacks some of the run's steps.
  std::vector<StepMark> stepMarks;

  Moment lastMoment() const { return static_cast<Moment>(events.size()); }
  Range wholeRange() const { return {0, lastMoment()}; }
  /// "Device 0", "Rank 0", "Pinned host memory", "CPU memory" or "Host heap".
  std::string name() const;

  /// Since the first event.
  Microseconds timeAt(Moment moment) const {
    return moment == 0 ? 0 : events[moment - 1].time - events.front().time;
  }
  /// The last moment that is not later than `time`, counted as in timeAt().
  Moment momentAt(Microseconds time) const;
  /// How long the trace saw it alive: in microseconds if there is a clock, else in events.
  std::int64_t lifetime(const Block& block) const {
    const Moment end = std::min(block.freed, lastMoment());
    return has.clock ? timeAt(end) - timeAt(block.born) : end - block.born;
  }
  /// Also the id of the first block born at or after `moment`.
  BlockId blocksBornBefore(Moment moment) const;
  /// One past the last block.
  BlockId endOfBlocks() const { return BlockId(blocks.size()); }
  /// What the last search up to `moment` said of the block.
  Sighting sightingAt(BlockId block, Moment moment) const;
  /// Those that start in `range`.
  std::span<const ModuleCall> callsIn(Range range) const;
};

/// What `tidemark run` or `attach` knew of the process. Other formats leave it empty.
struct ProcessFacts {
  std::uint64_t id = 0;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> worldSize;
  /// Since 1970.
  std::optional<Microseconds> startedAt;
  /// No report may show it.
  std::string host;
  std::string pythonVersion;
  std::string torchVersion;
  struct Failure {
    /// Its class.
    std::string exception;
    Microseconds time = 0;
  };
  /// If an exception ended it.
  std::optional<Failure> failure;
};

/// Immutable once built, so any thread may read it.
struct Recording {
  StackTable stacks;
  std::vector<Context> contexts;
  std::vector<Device> devices;
  AllocatorSettings settings;
  Notes notes;
  /// The first stands for no module.
  std::vector<Module> modules{1};
  Statistics statistics;
  /// It may go on past the program's work, to where that lets go of everything.
  bool seesTeardown = false;
  /// What module calls refer to.
  std::vector<KeptStorage> keptStorages;
  /// The first of each stands for an unknown one.
  std::vector<Shape> shapes{1};
  std::vector<Origin> origins{1};
  std::vector<Holder> holders{1};
  ProcessFacts process;
  Provenance provenance;

  bool lacks(Loss loss) const { return notes.tellOf(loss); }
};

}  // namespace tidemark
