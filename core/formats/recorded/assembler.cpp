#include "core/formats/recorded/assembler.h"

#include <ranges>

#include "core/formats/recorded/bridge.h"
#include "core/formats/recorded/require.h"
#include "core/model/allocator_conf.h"
#include "core/model/frame_modules.h"
#include "core/model/limits.h"
#include "core/wire/record_codec.h"

namespace tidemark::live {
namespace {

/// Among the devices, the heap comes last.
constexpr Field kHeap = limits::kDevices;

}  // namespace

Assembler::Assembler() {
  device(kCpu);
  trace_.seesTeardown = true;
}

Assembler::DeviceInProgress& Assembler::device(Field code) {
  if (const auto known = devices_.find(code); known != devices_.end()) return known->second;
  limits::check(code, limits::kDevices, "devices");
  DeviceTrace& trace = devices_[code].trace;
  trace.kind = code == kCpu ? DeviceKind::Cpu : DeviceKind::Accelerator;
  trace.index = code == kCpu ? 0 : static_cast<int>(code - 1);
  if (code == kHeap) trace = {.kind = DeviceKind::Heap, .atMost = {.addresses = false, .tensors = false}};
  trace.initialState.emplace();
  trace.hasSegments = trace.kind == DeviceKind::Accelerator;
  return devices_[code];
}

StackId Assembler::stackOf(Field id) const {
  require(id < stacks_.size());
  return stacks_[id];
}

ModuleId Assembler::moduleOf(Field id) const {
  require(id < calls_.modules.size());
  return static_cast<ModuleId>(id);
}

void Assembler::addChunk(std::string_view chunk) {
  require(Decoder().decode(unpackChunk(chunk, buffer_), [&](const Record& record) { add(record); }));
  isInFirstChunk_ = false;
}

void Assembler::addDefinitions(std::string_view chunk) {
  std::size_t known = definitions_;
  require(Decoder().decode(unpackChunk(chunk, buffer_), [&](const Record& record) {
    if (known == 0) return add(record);
    --known;
  }));
}

void Assembler::addGap(std::string_view earlier, std::string_view later) {
  calls_.endAll(place_);
  endOpenPhases();
  observe(false);
  freeStack_ = kEmptyStack;
  const Moment first = place_;
  const std::size_t marks = stepMarks_.size();
  Checkpoint(later).bridgeFrom(Checkpoint(earlier), [&](const Record& record) { add(record); });
  // So that the gap has a place on every device, also where nothing has changed.
  for (const Field code : devices_ | std::views::keys) addEvent(code, Action::Other, 0, 0);
  Gap& gap = gaps_.emplace_back(Range{first, place_});
  if (stepMarks_.size() > marks) {
    stepMarks_.back().moment = place_;
    gap.countedSteps = stepMarks_.back().number - (marks > 0 ? stepMarks_[marks - 1].number : 0);
  }
  if (details_.tables.holders.size() > 1) searches_.push_back({place_});
  numbersSteps_ = true;
}

void Assembler::observe(bool on) {
  if (observedSince_) observed_.push_back({*observedSince_, place_});
  observedSince_ = on ? std::optional(place_) : std::nullopt;
}

void Assembler::endOpenPhases() {
  if (!stepName_.empty()) annotate(std::exchange(stepName_, {}), false);
  std::map<StringId, int> open;
  for (const Annotation& annotation : annotations_ | std::views::drop(firstOpenAnnotation_)) {
    int& depth = open[annotation.name];
    depth = std::max(depth + (annotation.start ? 1 : -1), 0);
  }
  for (const auto& [name, depth] : open)
    annotations_.insert(annotations_.end(), depth, {name, now_, false, place_});
  firstOpenAnnotation_ = annotations_.size();
}

void Assembler::startStep(const Step& step) {
  require(step.number < limits::kTime && (stepMarks_.empty() || stepMarks_.back().number <= step.number));
  startsInStep_ |= isInFirstChunk_;
  stepMarks_.push_back({place_, step.number});
  if (!stepName_.empty()) annotate(std::exchange(stepName_, {}), false);
  if (step.onlyCounted) return;
  stepName_ = "ProfilerStep#" + std::to_string(step.number);
  annotate(stepName_, true);
}

void Assembler::add(const Record& record) {
  limits::check(++records_, 4 * limits::kEvents, "records");
  definitions_ += isDefinition(record.kind);
  // A time of 0 would mean that there is no clock.
  now_ = static_cast<Microseconds>((process_.startedAt + record.time) % limits::kTime) + 1;
  switch (record.kind) {
    case Kind::Alloc: return addAlloc(record.as<IdentifiedAlloc>());
    case Kind::Release:
      return addEvent(record.as<Release>().device, Action::FreeRequested, record.as<Release>().address, 0,
                      freeStack_);
    case Kind::Free:
      return addEvent(record.as<Free>().device, Action::FreeCompleted, record.as<Free>().address, 0,
                      freeStack_);
    case Kind::GraphLaunch: return addGraphLaunch(record.as<GraphLaunch>().graph);
    case Kind::HeapAlloc: return addHeapSample(record.as<HeapAlloc>());
    case Kind::HeapFree: return addEvent(kHeap, Action::FreeCompleted, record.as<HeapFree>().address, 0);
    case Kind::OlderBlock: return addOlderBlock(record.as<OlderBlock>());
    case Kind::OlderSegment:
    case Kind::Reserve:
    case Kind::Unreserve: return addSegmentEvent(record);
    case Kind::Oom: {
      const auto oom = record.as<Oom>();
      return addEvent(oom.device, Action::Oom, oom.knowsDriverFree ? oom.driverFree : kUnknownDriverFree,
                      std::min<Field>(oom.size, limits::kBlockBytes), stackOf(oom.stack),
                      details_.tables.intern({.stream = oom.stream}));
    }
    case Kind::Process: return describeProcess(record.as<Process>());
    case Kind::Rank: return placeInJob(record.as<Rank>());
    case Kind::About: return learnAbout(record.as<About>().topic, record.text);
    case Kind::Note: return addNote(record.as<Note>(), record.text);
    case Kind::Settings: return applySettings(record.text);
    case Kind::Frame: return defineFrame(record);
    case Kind::Stack: return defineStack(record.as<Stack>());
    case Kind::Module: return defineModule(record);
    case Kind::Shape:
    case Kind::Origin:
    case Kind::Holder:
    case Kind::HolderSize: return details_.define(record);
    case Kind::Held: {
      const auto held = record.as<Held>();
      return addLateFact(held.inHeap ? kHeap : held.device,
                         {.address = held.address, .what = details_.sightingOf(held)});
    }
    case Kind::Used: {
      const auto used = record.as<Used>();
      return addLateFact(used.device, {.address = used.address, .what = Use{.stack = stackOf(used.stack)}});
    }
    case Kind::Observing: return observe(record.as<Observing>().on != 0);
    case Kind::Named: {
      const auto named = record.as<Named>();
      return addLateFact(named.device, {.address = named.address,
                                        .what = BlockName{details_.tables.stacks.intern(record.text),
                                                          categoryOf(named.purpose)}});
    }
    default: return addMarker(record);
  }
}

void Assembler::describeProcess(const Process& process) {
  process_ = process;
  trace_.process.id = process.id;
  if (process.startedAt != 0) trace_.process.startedAt = process.startedAt % limits::kTime;
  if (process.samplesHeap) device(kHeap);
  calls_.countsSaved = process.countsSaved;
  if (process.attached) trace_.notes.add(Loss::Start);
  device(kCpu).trace.atMost.everyBlock = !process.lacksOlderTensors;
}

void Assembler::placeInJob(const Rank& rank) {
  require(std::max(rank.rank, rank.worldSize) <= std::numeric_limits<std::int32_t>::max());
  trace_.process.rank = rank.rank;
  if (rank.worldSize != 0) trace_.process.worldSize = rank.worldSize;
}

void Assembler::learnAbout(Field topic, std::string_view text) {
  if (topic == About::Exception) trace_.process.failure = {std::string(text), now_};
  if (topic == About::Host) trace_.process.host = text;
  if (topic == About::Python) trace_.process.pythonVersion = text;
  if (topic == About::PyTorch) trace_.process.torchVersion = text;
}

void Assembler::addNote(const Note& note, std::string_view text) {
  trace_.notes.add(Loss::Detail, std::string(text));
  if (note.eventsLost) trace_.notes.add(Loss::Events);
  if (note.lacksDevice) trace_.notes.add(Loss::Device);
  if (note.startsLate) trace_.notes.add(Loss::Start);
}

void Assembler::applySettings(std::string_view text) {
  constexpr std::string_view kChanged =
      "The program changed the allocator's settings as it ran. Those that are shown are the first.";
  AllocatorSettings settings = settingsOf(text);
  const bool inUse = std::ranges::any_of(devices_, [](const auto& entry) {
    return entry.second.trace.hasSegments && !entry.second.places.empty();
  });
  if (!inUse) {
    trace_.settings = std::move(settings);
  } else if (settings.shown != trace_.settings.shown &&
             std::ranges::count(trace_.notes.texts(), kChanged) == 0) {
    trace_.notes.add(Loss::Detail, std::string(kChanged));
  }
}

void Assembler::defineFrame(const Record& record) {
  const auto frame = record.as<Frame>();
  const auto [file, function] = record.texts();
  // The agent's own frames take ids that are never defined.
  require(frame.id < frames_.size() + limits::kNesting);
  if (frame.id >= frames_.size()) frames_.resize(frame.id + 1);
  // Older files have this frame, which Python 3.13 puts between a constructor and its caller.
  if (file == "__init__" && function == "__init__") return;
  StackTable& table = details_.tables.stacks;
  frames_[frame.id].push_back(
      table.intern({table.intern(file), table.intern(function), static_cast<std::int32_t>(frame.line)}));
}

void Assembler::defineStack(const Stack& defined) {
  require(defined.frame < frames_.size());
  StackId stack = stackOf(defined.caller);
  stackDepths_.push_back(stackDepths_[defined.caller] + frames_[defined.frame].size());
  limits::check(stackDepths_.back(), limits::kStackDepth, "frames in one stack");
  for (const FrameId inlined : frames_[defined.frame] | std::views::reverse)
    stack = details_.tables.stacks.push(stack, inlined);
  stacks_.push_back(stack);
}

void Assembler::defineModule(const Record& record) {
  const auto module = record.as<Module>();
  const auto [name, className] = record.texts();
  moduleDepths_.push_back(moduleDepths_[moduleOf(module.parent)] + 1);
  limits::check(moduleDepths_.back(), limits::kModuleDepth, "nested modules");
  StackTable& table = details_.tables.stacks;
  calls_.modules.push_back({table.intern(name), table.intern(className), moduleOf(module.parent)});
  if (!module.sizeUnknown) calls_.modules.back().parameterBytes = bytesOf(module.parameterBytes);
}

void Assembler::addMarker(const Record& record) {
  switch (record.kind) {
    case Kind::Saved: {
      const auto saved = record.as<Saved>();
      bytesOf(std::max(saved.bytes, saved.storageBytes));
      if (saved.stack != 0) return glimpses_.push_back({place_, stackOf(saved.stack), rss_, saved});
      return calls_.save(saved);
    }
    case Kind::Enter:
      addSample({Rss, record.as<Enter>().rss});
      require(record.as<Enter>().module != kNoModule);
      return calls_.enter(record.as<Enter>().thread, moduleOf(record.as<Enter>().module), place_, rss_);
    case Kind::Exit: addSample({Rss, record.as<Exit>().rss}); return calls_.exit(record.as<Exit>(), place_);
    case Kind::NodeStart:
      return calls_.startNode(record.as<NodeStart>().thread, moduleOf(record.as<NodeStart>().module), place_);
    case Kind::NodeEnd: return calls_.endNode(record.as<NodeEnd>(), place_);
    case Kind::PhaseStart:
    case Kind::PhaseEnd: return annotate(record.text, record.kind == Kind::PhaseStart);
    case Kind::Step: return startStep(record.as<Step>());
    case Kind::Collection: {
      seesCollections_ = true;
      StackTable& table = details_.tables.stacks;
      freeStack_ = record.as<Collection>().running
                       ? table.push(kEmptyStack, table.intern({.function = table.intern("gc_collect")}))
                       : kEmptyStack;
      return;
    }
    case Kind::Sample: return addSample(record.as<Sample>());
    case Kind::Search:
      if (record.as<Search>().stage != Search::Starts)
        searches_.push_back({place_, record.as<Search>().atExit != 0});
      return;
    default: return;  // a later release may add kinds that change no figure
  }
}

void Assembler::addEvent(Field code, Action action, Address address, Field size, StackId stack,
                         ContextId context) {
  DeviceInProgress& target = device(code);
  limits::check(place_, limits::kEvents, "events");
  target.trace.events.push_back(TraceEvent{address, bytesOf(size), now_, stack, context, action});
  target.places.push_back(place_++);
}

void Assembler::addLateFact(Field code, LateFact fact) {
  DeviceTrace& trace = device(code).trace;
  fact.position = trace.events.size();
  trace.lateFacts.push_back(fact);
}

void Assembler::addAlloc(const IdentifiedAlloc& identified) {
  const Alloc& alloc = identified.block;
  if (alloc.device != kCpu) currentGpu_ = alloc.device;
  // On a GPU, the builder would take a missing stack for the backward pass.
  const StackId stack = alloc.stack == 0 && alloc.device != kCpu ? StackId{NoStack} : stackOf(alloc.stack);
  if (process_.nativeStacks && calls_.modules.size() == 1) glimpses_.push_back({place_, stack, rss_});
  addEvent(
      alloc.device, Action::Alloc, alloc.address, alloc.requested, stack,
      details_.contextOf({.stream = alloc.stream, .module = moduleOf(alloc.module)}, identified.identity));
  if (alloc.device != kCpu) device(alloc.device).trace.blockSizes.push_back(bytesOf(alloc.size));
}

void Assembler::addHeapSample(const HeapAlloc& sample) {
  if (sample.older)
    return addOlderBlock({{kHeap, sample.address, sample.bytes, sample.stack, sample.module}});
  addEvent(kHeap, Action::Alloc, sample.address, sample.bytes, stackOf(sample.stack),
           details_.tables.intern({.module = moduleOf(sample.module)}));
}

void Assembler::addOlderBlock(const OlderBlock& older) {
  const Alloc& alloc = older.block;
  if (currentGpu_ == kCpu && alloc.device != kHeap) currentGpu_ = alloc.device;
  DeviceInProgress& target = device(alloc.device);
  std::vector<Block>& blocks = target.trace.initialState->blocks;
  const auto [known, added] = target.olderBlocks.try_emplace(alloc.address, blocks.size());
  if (added) blocks.emplace_back();
  blocks[known->second] = {
      .address = alloc.address,
      .requested = bytesOf(alloc.requested),
      .size = bytesOf(alloc.size),
      .released = older.released ? 0 : kNever,
      .stack = stackOf(alloc.stack),
      .context = details_.contextOf(
          {.stream = alloc.stream, .module = moduleOf(alloc.module), .category = categoryOf(older.purpose)},
          older.identity)};
}

void Assembler::addGraphLaunch(Field graph) {
  if (currentGpu_ == kCpu) return;
  const std::string name =
      "CUDAGraph.replay#" + std::to_string(graphs_.try_emplace(graph, graphs_.size()).first->second);
  // It gets an event, so that a step can consist of it alone.
  annotate(name, true);
  addEvent(currentGpu_, Action::Other, 0, 0);
  annotate(name, false);
}

void Assembler::addSegmentEvent(const Record& record) {
  const auto segment = record.as<Reserve>();
  const ContextId context =
      details_.tables.intern({.stream = segment.stream, .pool = {segment.poolHigh, segment.poolLow}});
  DeviceTrace& trace = device(segment.device).trace;
  if (segment.onlyTotal) trace.atMost.segments = trace.atMost.requested = false;
  if (record.kind == Kind::OlderSegment) {
    return trace.initialState->segments.push_back(
        {segment.address, bytesOf(segment.size), 0, kNever, context, segment.expandable != 0});
  }
  const auto [reserves, returns] = segment.expandable ? std::pair(Action::SegmentMap, Action::SegmentUnmap)
                                                      : std::pair(Action::SegmentAlloc, Action::SegmentFree);
  addEvent(segment.device, record.kind == Kind::Reserve ? reserves : returns, segment.address, segment.size,
           stackOf(segment.stack), context);
}

void Assembler::addSample(const Sample& sample) {
  if (sample.series >= SeriesCount) return;
  limits::check(sample.device, limits::kDevices, "devices");
  const Bytes bytes = bytesOf(sample.bytes);
  if (sample.series == Rss && std::exchange(rss_, bytes) == bytes) return;
  std::vector<Track::Sample>& samples = samples_[{sample.series, sample.device}];
  if (samples.empty() || samples.back().bytes != bytes) samples.push_back({place_, bytes});
}

void Assembler::annotate(std::string_view name, bool start) {
  annotations_.push_back({details_.tables.stacks.intern(name), now_, start, place_});
}

void Assembler::inferModules() {
  StackTable& stacks = details_.tables.stacks;
  const FrameModules inferred(stacks);
  for (const FrameModules::Entry& entry : inferred.modules | std::views::drop(1)) {
    calls_.modules.push_back({stacks.intern(entry.name), stacks.intern(entry.className), entry.parent});
  }
  if (calls_.modules.size() == 1) return;
  const auto backward = stacks.derive<char>(false, [&](char outer, StackId stack) {
    return static_cast<char>(outer || stacks.innermost(stack) == BackwardPass);
  });
  for (const Glimpse& glimpse : glimpses_) {
    const ModuleId module = inferred.of[glimpse.stack];
    if (backward[glimpse.stack]) {
      calls_.startNode(0, module, glimpse.place);
      calls_.endNode({}, glimpse.place + 1);
      continue;
    }
    calls_.moveTo(0, module, glimpse.place, glimpse.rss);
    if (glimpse.saved)
      calls_.save({0, glimpse.saved->bytes, glimpse.saved->storage, glimpse.saved->storageBytes});
  }
  for (auto& [code, target] : devices_) {
    for (TraceEvent& event : target.trace.events) {
      if (event.action != Action::Alloc) continue;
      Context context = details_.tables.contexts[event.context];
      context.module = inferred.of[event.stack];
      event.context = details_.tables.intern(context);
    }
  }
  trace_.notes.add(
      Loss::Detail,
      "Modules are told from C++ frames, so those of one class share a row, and inlined ones need debug "
      "information. tidemark.h gives them their names.");
}

/// Gives a device what is kept once for all, at its own moments.
void Assembler::addSharedParts(Field code, const std::vector<Moment>& places, DeviceTrace& trace) const {
  const auto convert = [&](Moment& place) {
    if (places.size() != place_) place = std::ranges::lower_bound(places, place) - places.begin();
  };
  trace.annotations = annotations_;
  for (Annotation& annotation : trace.annotations) convert(*annotation.position);
  for (Gap gap : gaps_) {
    convert(gap.range.first);
    convert(gap.range.last);
    if (++gap.range.first <= gap.range.last) trace.gaps.push_back(gap);
  }
  if (numbersSteps_) trace.stepMarks = stepMarks_;
  for (StepMark& mark : trace.stepMarks) convert(mark.moment);
  trace.observed = observed_;
  for (Range& range : trace.observed) {
    convert(range.first);
    convert(range.last);
  }
  trace.searches = searches_;
  for (HolderSearch& search : trace.searches) convert(search.moment);
  // A checkpoint restates what earlier searches found.
  if (searches_.empty() && details_.tables.holders.size() > 1) trace.searches.emplace_back();
  trace.atMost.collections = seesCollections_;
  trace.atMost.sharedClock = process_.startedAt != 0;
  if (code != kHeap) trace.moduleCalls = calls_.callsOn(code);
  for (ModuleCall& call : trace.moduleCalls) {
    convert(call.range.first);
    convert(call.range.last);
  }
  for (const auto& [key, samples] : samples_) {
    const auto [series, card] = key;
    if (series == ProcessGpu && (!trace.hasSegments || (card != kCpu && card != code))) continue;
    trace.tracks.push_back({static_cast<Track::Kind>(series), samples});
    for (Track::Sample& sample : trace.tracks.back().samples) convert(sample.moment);
  }
}

Trace Assembler::finish() {
  observe(false);
  if (calls_.modules.size() == 1 && !glimpses_.empty()) inferModules();
  calls_.finish(place_);
  for (auto& [code, target] : devices_) {
    DeviceTrace& trace = trace_.devices.emplace_back(std::move(target.trace));
    addSharedParts(code, target.places, trace);
  }
  if (!gaps_.empty()) {
    trace_.notes.add(
        Loss::Detail,
        "Single allocations are shown only for some steps of this long run: the first, the highest, those "
        "with an OOM and the newest. Of the others there is what was alive at intervals.");
  }
  trace_.tables = std::move(details_.tables);
  trace_.modules = std::move(calls_.modules);
  trace_.keptStorages = std::move(calls_.keptStorages);
  return std::move(trace_);
}

}  // namespace tidemark::live
