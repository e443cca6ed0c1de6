#include "core/formats/profiler/profiler_reader.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/json/json_stream.h"
#include "core/formats/profiler/device_writer.h"
#include "core/formats/profiler/profiler_modules.h"
#include "core/formats/profiler/profiler_stacks.h"

namespace tidemark {
namespace {

/// Pairs the events of one device, and keeps its level at the totals that they state.
class DeviceReplay {
 public:
  explicit DeviceReplay(const ProfilerDevice& device)
      : events_(device.events),
        hasTotals_(events_.front().totalAllocated >= 0),
        hasAddresses_(std::ranges::any_of(events_, &ProfilerMemoryEvent::address)),
        hasReserved_(std::ranges::any_of(events_, [](const auto& event) { return event.totalReserved > 0; })),
        writer_(device.isCpu ? DeviceKind::Cpu : DeviceKind::Accelerator, device.index,
                {.everyBlock = hasTotals_,
                 .requested = device.isCpu,
                 .active = device.isCpu,
                 .addresses = hasAddresses_}),
        untraced_(writer_, kEmptyStack) {
    writer_.trace.recordedEvents = events_.size();
    writer_.trace.events.reserve(events_.size());
    addOlderBlocks();
    positions_.push_back(0);
    for (const ProfilerMemoryEvent& event : events_) {
      replay(event);
      positions_.push_back(writer_.position());
    }
  }

  DeviceTrace& trace() { return writer_.trace; }
  /// Whether the blocks ever came to more than the total.

  /// Of a scope, in events of the written trace.
  Range rangeOf(Nanoseconds start, Nanoseconds end) const {
    const auto timeOf = &ProfilerMemoryEvent::time;
    return {positions_[std::ranges::lower_bound(events_, start, {}, timeOf) - events_.begin()],
            positions_[std::ranges::upper_bound(events_, end, {}, timeOf) - events_.begin()]};
  }

  Notes notes() const {
    Notes notes;
    if (!hasTotals_) {
      notes.add(
          Loss::Detail,
          "This old trace states no totals, so memory that is older than it and outlives it is missing, and "
          "figures are lower bounds. Frees are matched by size. Record with PyTorch 1.10 or later.");
    } else if (baseline_ > 0) {
      notes.add(Loss::Detail, fmt::format("{} were allocated before the profiler started, and have no "
                                          "stacks. To see everything, start it "
                                          "before building the model, or record a snapshot.",
                                          formatBytes(baseline_)));
    }
    if (unexplained_ > 0) {
      notes.add(Loss::Detail, fmt::format("The stated total moves without an event {}, as when a thread is "
                                          "not profiled. The level follows "
                                          "the totals, with blocks that have no stack.",
                                          countOf(unexplained_, "time")));
    }
    if (overshoots_) {
      notes.add(Loss::Events,
                "The totals don't add up: some blocks have no free event, so figures may be too high.");
    }
    return notes;
  }

 private:
  struct Live {
    Address address;
    Bytes size;
  };

  static Bytes totalBefore(const ProfilerMemoryEvent& event) {
    return event.totalAllocated - (event.failed ? 0 : event.bytes);
  }
  /// Without addresses, a free ends the newest block of its size.
  Address keyOf(const ProfilerMemoryEvent& event) const {
    return hasAddresses_ ? event.address : std::abs(event.bytes);
  }
  Address addressOf(const ProfilerMemoryEvent& event) {
    return hasAddresses_ ? event.address : writer_.madeUpAddress();
  }

  /// Blocks that are freed but were never allocated; the rest of the first total is one more.
  void addOlderBlocks() {
    baseline_ = hasTotals_ ? totalBefore(events_.front()) : limits::kTotalBytes;
    HashMap<Address, std::int64_t> open;
    for (const ProfilerMemoryEvent& event : events_) {
      if (event.failed) continue;
      const auto [count, isNew] = open.try_emplace(keyOf(event));
      if (event.bytes > 0 || count->second > 0) {
        count->second += event.bytes > 0 ? 1 : -1;
      } else if ((isNew || !hasAddresses_) && traced_ - event.bytes <= baseline_) {
        const Address address = addressOf(event);
        writer_.addOlderBlock(address, -event.bytes);
        live_[keyOf(event)].push_back({address, -event.bytes});
        traced_ -= event.bytes;
      }
    }
    if (hasTotals_) untraced_.startWith(baseline_ - traced_);
  }

  void replay(const ProfilerMemoryEvent& event) {
    writer_.now = event.time / 1000;
    const bool reserves = hasReserved_ && event.totalReserved >= 0;
    const bool reservesFirst = reserves && (event.failed || event.totalReserved >= writer_.reserved());
    if (reservesFirst) writer_.setReserved(event.totalReserved, event.stack);
    if (!event.failed && event.bytes > 0 && hasAddresses_) end(event, kEmptyStack);
    follow(event, totalBefore(event));
    if (event.failed) {
      writer_.add(TraceEvent{kUnknownDriverFree, event.bytes, writer_.now,
                             event.stack == kEmptyStack ? StackId{NoStack} : event.stack, event.context,
                             Action::Oom});
    } else if (event.bytes > 0) {
      const Address address = addressOf(event);
      writer_.allocate(address, event.bytes, event.stack, event.context);
      live_[keyOf(event)].push_back({address, event.bytes});
      limits::check(traced_ += event.bytes, limits::kTotalBytes, "bytes allocated in all");
    } else {
      end(event, event.stack);
    }
    follow(event, event.totalAllocated);
    if (reserves && !reservesFirst) writer_.setReserved(event.totalReserved, event.stack);
  }

  void end(const ProfilerMemoryEvent& event, StackId stack) {
    std::vector<Live>& blocks = live_[keyOf(event)];
    if (blocks.empty()) return;
    writer_.free(blocks.back().address, stack);
    traced_ -= blocks.back().size;
    blocks.pop_back();
  }

  void follow(const ProfilerMemoryEvent& event, Bytes total) {
    if (!hasTotals_ || event.totalAllocated < 0) return;
    overshoots_ |= total < traced_;
    unexplained_ += total >= traced_ && total - traced_ != untraced_.total();
    untraced_.set(total - traced_);
  }

  const std::vector<ProfilerMemoryEvent>& events_;
  bool hasTotals_;
  bool hasAddresses_;
  bool hasReserved_;
  DeviceWriter writer_;
  bool overshoots_ = false;
  Filler untraced_;
  HashMap<Address, std::vector<Live>> live_;
  Bytes traced_ = 0;
  Bytes baseline_ = 0;
  std::int64_t unexplained_ = 0;
  /// How many events were written before each of `events_`, and after the last.
  std::vector<std::uint32_t> positions_;
};

struct TimedAnnotation {
  std::int64_t process;
  const ProfilerScope* scope;
};

std::vector<TimedAnnotation> annotationsOf(const ProfilerEvents& events) {
  std::vector<TimedAnnotation> annotations;
  for (const ProfilerThread& thread : events.threads) {
    for (const ProfilerScope& scope : thread.scopes) {
      if (scope.kind == ProfilerScope::Kind::Annotation) annotations.push_back({thread.process, &scope});
    }
  }
  return annotations;
}

void addNotes(const JsonStream& json, const ProfilerEvents& events, Trace& trace) {
  if (json.cutShort) {
    trace.notes.add(Loss::Events, cutShortNote(json.input));
  }
  if (json.skipped > 0) {
    trace.notes.add(Loss::Events,
                    fmt::format("Skipped {} whose JSON is beyond repair.", countOf(json.skipped, "event")));
  }
  if (std::ranges::any_of(events.threads, &ProfilerThread::hasPython)) {
    trace.notes.add(
        Loss::Detail,
        "A profiler trace gives the line where each function starts, not the line that allocates.");
  } else if (std::ranges::none_of(events.threads, [](const ProfilerThread& thread) {
               return std::ranges::any_of(thread.scopes, &ProfilerScope::callStack);
             })) {
    trace.notes.add(
        Loss::Detail,
        "The trace has no Python calls, so memory is traced to operators only. Record with with_stack=True "
        "to see your code and modules.");
  }
  if (!events.devices.front().isCpu) {
    trace.notes.add(
        Loss::Detail,
        "A profiler trace has no requested sizes, streams or segments. For those, record a snapshot with "
        "torch.cuda.memory._record_memory_history().");
  }
}

}  // namespace

Trace readProfilerTrace(JsonStream& json) {
  Trace trace;
  ProfilerEvents events = readProfilerEvents(json, trace.tables.stacks);
  if (json.input.skipPast("\"traceEvents\"")) refuseSeveralRecordings();
  json.input.verifyChecksum();
  if (events.devices.empty()) {
    throw InputError(
        fmt::format("it is a profiler trace {}; record it with torch.profiler.profile(profile_memory=True)",
                    json.cutShort ? "that is cut short before any memory event" : "without memory events"));
  }
  const std::vector<TimedModuleCall> calls = findModules(events.threads, trace);
  findStacks(events, trace.tables);
  const std::vector<TimedAnnotation> annotations = annotationsOf(events);
  limits::check((calls.size() + annotations.size()) * events.devices.size(), limits::kEvents, "events");
  addNotes(json, events, trace);
  for (ProfilerDevice& device : events.devices) {
    DeviceReplay replay(device);
    DeviceTrace& written = replay.trace();
    for (const auto& [process, scope] : annotations) {
      if (process != device.process) continue;
      const Range range = replay.rangeOf(scope->start, scope->end);
      written.annotations.push_back({scope->name, 0, true, range.first});
      written.annotations.push_back({scope->name, 0, false, range.last});
    }
    for (const TimedModuleCall& call : calls) {
      if (call.process == device.process)
        written.moduleCalls.push_back(
            {call.module, replay.rangeOf(call.start, call.end), call.depth, call.backward});
    }
    const std::string name = Device{.kind = written.kind, .index = written.index}.name();
    trace.notes.add(replay.notes(), events.devices.size() > 1 ? name + ": " : "");
    trace.devices.push_back(std::move(written));
    device.events = {};
  }
  return trace;
}

}  // namespace tidemark
