#include "core/model/builder/builder.h"

#include <fmt/format.h>

#include <utility>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/model/builder/block_sizes.h"
#include "core/model/builder/carried_holders.h"
#include "core/model/builder/lifetimes.h"
#include "core/model/builder/segment_history.h"

namespace tidemark {
namespace {

constexpr std::string_view kRecordCall = "torch.cuda.memory._record_memory_history()";

/// Without a final state, reserved memory is known only if the trace shows where every block's came from.
bool segmentsHoldEveryBlock(const Device& device) {
  std::vector<Segment> segments = device.segments;
  std::ranges::sort(segments, {}, &Segment::address);
  std::vector<Address> reach(segments.size());
  for (std::size_t i = 0; i < segments.size(); ++i)
    reach[i] = std::max(segments[i].end(), i ? reach[i - 1] : 0);
  return std::ranges::all_of(device.blocks, [&](const Block& block) {
    const auto below =
        std::ranges::upper_bound(segments, block.address, {}, &Segment::address) - segments.begin();
    return block.born != 0 && below > 0 && block.address < reach[below - 1];
  });
}

/// Where other allocations have Python stacks, those with none come from the autograd thread.
void namePlaceholders(Device& device, bool eventsHaveStacks) {
  const bool backward = eventsHaveStacks && device.kind == DeviceKind::Accelerator;
  for (Block& block : device.blocks) {
    if (block.stack != kEmptyStack) {
      device.has.stacks |= block.stack != NoStack;
    } else if (block.born == 0 && device.has.history) {
      block.stack = OlderThanTrace;
    } else {
      block.stack = backward ? BackwardPass : NoStack;
    }
  }
  for (Oom& oom : device.ooms) {
    if (oom.stack == kEmptyStack) oom.stack = backward ? BackwardPass : NoStack;
  }
}

/// Annotations outlive a ring buffer that wrapped, so those that end before the first event are dropped.
std::vector<Span> pairSpans(const std::vector<Annotation>& annotations, const Repairs& repairs,
                            const Device& device) {
  std::vector<Span> spans;
  if (!device.has.clock) return spans;
  const Microseconds origin = device.events.front().time;
  const bool startsMidRun = device.blocksBornBefore(1) > 0;
  HashMap<StringId, std::vector<Moment>> open;
  for (const Annotation& annotation : annotations) {
    std::vector<Moment>& starts = open[annotation.name];
    const Moment moment = annotation.position
                              ? repairs.momentAfter(*annotation.position)
                              : device.momentAt(annotation.time - origin - (annotation.start ? 1 : 0));
    if (annotation.start) {
      starts.push_back(moment);
      continue;
    }
    const Moment first = starts.empty() ? 0 : starts.back();
    if (moment > 0 && (startsMidRun || !starts.empty()))
      spans.push_back({annotation.name, {std::min(first, moment), moment}});
    if (!starts.empty()) starts.pop_back();
  }
  for (const auto& [name, starts] : open) {
    for (const Moment first : starts) spans.push_back({name, {first, kNever}});
  }
  std::ranges::sort(spans, {}, [](const Span& span) {
    return std::tuple(span.range.first, kNever - span.range.last, span.name);
  });
  return spans;
}

Notes notesOn(const Device& device, const Repairs& repairs, bool segmentsAddUp, bool eventsHaveStacks) {
  Notes notes;
  const std::size_t older = device.blocksBornBefore(1);
  if (!device.has.history) {
    notes.add(Loss::Detail,
              fmt::format("History was off{}, so this shows only the moment of the snapshot, and peaks are "
                          "unknown. Call {} "
                          "before the work that you want to see.",
                          device.recordedEvents > 0 ? " or kept a single event" : "", kRecordCall));
  } else if (older > 0) {
    notes.add(Loss::Start,
              fmt::format(
                  "The trace starts mid-run: {} older than it, and peaks cover the traced part only. To see "
                  "everything, call {} before building the model, with a larger max_entries.",
                  countOf(older, "block") + (older == 1 ? " is" : " are"), kRecordCall));
  }
  if (!device.blocks.empty() && !device.has.stacks) {
    notes.add(
        Loss::Detail,
        R"(No stacks were recorded, so memory cannot be traced to code. Record with context="all" and stacks="python".)");
  } else if (device.has.history && !eventsHaveStacks && older < device.blocks.size()) {
    notes.add(
        Loss::Detail,
        R"(Only the blocks alive at the end have stacks. Record with context="all" to get the others'.)");
  }
  if (!device.has.everyBlock) {
    notes.add(Loss::Events,
              "The file does not list every block that was alive, so its figures are lower bounds.");
  }
  if (repairs.missingAllocs + repairs.missingFrees > 0) {
    notes.add(Loss::Events, fmt::format("The totals don't add up: {} no free event and {} no alloc event. "
                                        "The trace was trimmed, edited or "
                                        "recorded with skip_actions, so peaks may be wrong.",
                                        countOf(repairs.missingFrees, "block") +
                                            (repairs.missingFrees == 1 ? " has" : " have"),
                                        formatCount(repairs.missingAllocs)));
  }
  if (!segmentsAddUp) {
    notes.add(
        Loss::Events,
        "The totals don't add up: the segment events do not lead to the final segments, so reserved memory "
        "may be wrong.");
  }
  if (repairs.halfFrees > 0) {
    notes.add(
        Loss::Detail,
        fmt::format(
            "One of the two free events is missing for {}, as with skip_actions, so time spent waiting for "
            "other streams does not show.",
            countOf(repairs.halfFrees, "block")));
  }
  if (device.kind == DeviceKind::Host) {
    notes.add(Loss::Detail,
              "PyTorch records pinned requests after rounding them, so requested bytes include that.");
  }
  return notes;
}

Device buildDevice(DeviceTrace& trace, Recording& recording, Notes& notes) {
  Device device;
  device.kind = trace.kind;
  device.index = trace.index;
  device.has = trace.atMost;
  device.recordedEvents = trace.recordedEvents.value_or(trace.events.size() + trace.pairedEvents.size());
  const auto isAlloc = [](const TraceEvent& event) { return event.action == Action::Alloc; };
  // A snapshot with history off still has the last event. Other formats have only what they were asked for.
  const std::size_t strayEvents = trace.initialState ? 0 : 1;
  device.has.history = trace.events.size() > strayEvents || std::ranges::any_of(trace.events, isAlloc);
  const bool eventsHaveStacks = std::ranges::any_of(
      trace.events, [&](const TraceEvent& event) { return isAlloc(event) && event.stack != kEmptyStack; });

  const Repairs repairs = pairLifetimes(trace, recording.contexts, device);
  if (!trace.pairedEvents.empty()) {
    device.events = std::move(trace.pairedEvents);
    device.blocks = std::move(trace.pairedBlocks);
    device.has.history = true;
  }
  const auto firstTimed = std::ranges::upper_bound(device.events, 0, {}, &Event::time);
  if (firstTimed != device.events.end()) {
    std::for_each(device.events.begin(), firstTimed, [&](Event& event) { event.time = firstTimed->time; });
    device.has.clock = device.events.back().time > device.events.front().time;
  }

  const bool anchored = trace.finalState.has_value();
  const bool segmentsAddUp = rebuildSegments(trace, device);
  if (!trace.initialState)
    device.has.everyBlock &= anchored ? !trace.finalStateIsPartial : segmentsHoldEveryBlock(device);
  device.has.reserved &= trace.initialState ? trace.hasSegments : device.has.everyBlock;
  device.has.segments &= device.has.reserved;

  if (device.kind != DeviceKind::Accelerator || !device.has.requested || !device.has.allocated) {
    for (Block& block : device.blocks) block.size = std::max(block.size, block.requested);
  } else {
    device.rounding = recording.settings.recorded ? recording.settings.rounding : inferRounding(device);
    rebuildBlockSizes(device, recording.settings.maxSplitSize);
  }
  namePlaceholders(device, eventsHaveStacks);
  device.spans = pairSpans(trace.annotations, repairs, device);
  device.tracks = std::move(trace.tracks);
  for (Track& track : device.tracks) {
    for (Track::Sample& sample : track.samples) sample.moment = repairs.momentAfter(sample.moment);
  }
  device.moduleCalls = std::move(trace.moduleCalls);
  for (ModuleCall& call : device.moduleCalls) {
    call.range = {repairs.momentAfter(call.range.first), repairs.momentAfter(call.range.last)};
  }
  device.searches = std::move(trace.searches);
  for (HolderSearch& search : device.searches) search.moment = repairs.momentAfter(search.moment);
  for (const Range range : trace.observed)
    device.observed.push_back({repairs.momentAfter(range.first), repairs.momentAfter(range.last)});
  device.gaps = std::move(trace.gaps);
  for (Gap& gap : device.gaps)
    gap.range = {repairs.momentAfter(gap.range.first - 1) + 1, repairs.momentAfter(gap.range.last)};
  device.stepMarks = std::move(trace.stepMarks);
  for (StepMark& mark : device.stepMarks) mark.moment = repairs.momentAfter(mark.moment);
  carryHolders(recording.contexts, device);
  if (trace.initialState) return device;
  notes = notesOn(device, repairs, segmentsAddUp, eventsHaveStacks);
  return device;
}

void checkInvariants(const Device& device) {
  Moment newest = 0;
  for (const Block& block : device.blocks) {
    checkInvariant(std::exchange(newest, block.born) <= block.born, "blocks are in the order of allocation");
    checkInvariant(block.born <= block.released && block.released <= block.freed,
                   "a block is allocated, released and freed in that order");
  }
}

void addRanks(Recording& recording) {
  constexpr Coverage kCountersOnly{.addresses = false, .segments = false, .allocations = false};
  for (const Statistics::Row& row : recording.statistics.rows) {
    if (recording.devices.empty() || recording.devices.back().index != row.rank)
      recording.devices.push_back({.index = row.rank, .has = kCountersOnly});
  }
}

}  // namespace

std::string explainEmptiness() {
  return fmt::format(
      "The snapshot holds no memory and no events. Take it in the process that uses the accelerator, after "
      "{} "
      "and some work",
      kRecordCall);
}

Recording buildRecording(Trace trace, Progress& progress) {
  Recording recording{std::move(trace.tables.stacks),
                      std::move(trace.tables.contexts),
                      {},
                      std::move(trace.settings),
                      std::move(trace.notes),
                      std::move(trace.modules),
                      std::move(trace.statistics),
                      trace.seesTeardown,
                      std::move(trace.keptStorages),
                      std::move(trace.tables.shapes),
                      std::move(trace.tables.origins),
                      std::move(trace.tables.holders),
                      std::move(trace.process)};
  std::erase_if(trace.devices, [](const DeviceTrace& device) {
    return device.events.empty() && !device.initialState &&
           (!device.finalState || device.finalState->segments.empty());
  });
  for (DeviceTrace& deviceTrace : trace.devices) {
    progress.report(progress.fraction());
    Notes notes;
    const Device& device = recording.devices.emplace_back(buildDevice(deviceTrace, recording, notes));
    checkInvariants(device);
    recording.notes.add(notes, trace.devices.size() > 1 ? device.name() + ": " : "");
    deviceTrace = {};
  }
  addRanks(recording);
  if (recording.devices.empty()) recording.notes.add(Loss::Detail, explainEmptiness() + ".");
  return recording;
}

}  // namespace tidemark
