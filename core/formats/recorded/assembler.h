#pragma once

#include "core/formats/recorded/call_list.h"
#include "core/formats/recorded/detail_tables.h"
#include "core/model/trace.h"
#include "core/wire/chunks.h"

namespace tidemark::live {

/// Turns a checkpoint and the chunks after it into a trace. Throws InputError.
class Assembler {
 public:
  Assembler();

  void addChunk(std::string_view chunk);
  /// Those of a checkpoint that it does not have yet.
  void addDefinitions(std::string_view chunk);
  /// Crosses the events that the file has dropped between two checkpoints.
  void addGap(std::string_view earlier, std::string_view later);
  /// For one that does not start at the first chunk: steps get the trainer's own numbers.
  void startsLate() { numbersSteps_ = startsInStep_; }
  /// Uses it up. To go on afterwards, finish a copy.
  Trace finish();

 private:
  struct DeviceInProgress {
    DeviceTrace trace;
    /// The place of each event among those of all devices, in which spans, samples and calls are kept.
    std::vector<Moment> places;
    HashMap<Address, std::size_t> olderBlocks;
  };
  /// Where a program names no modules, what its stacks showed along the way.
  struct Glimpse {
    Moment place;
    StackId stack;
    Bytes rss;
    std::optional<Saved> saved;
  };

  void add(const Record& record);
  void describeProcess(const Process& process);
  void placeInJob(const Rank& rank);
  void learnAbout(Field topic, std::string_view text);
  void addNote(const Note& note, std::string_view text);
  void applySettings(std::string_view text);
  void defineFrame(const Record& record);
  void defineStack(const Stack& defined);
  void defineModule(const Record& record);
  void addMarker(const Record& record);
  void addAlloc(const IdentifiedAlloc& identified);
  void addLateFact(Field code, LateFact fact);
  void addHeapSample(const HeapAlloc& sample);
  void addOlderBlock(const OlderBlock& older);
  void addGraphLaunch(Field graph);
  void addSegmentEvent(const Record& record);
  void addEvent(Field code, Action action, Address address, Field size, StackId stack = kEmptyStack,
                ContextId context = 0);
  void addSample(const Sample& sample);
  void startStep(const Step& step);
  void observe(bool on);
  void addSharedParts(Field code, const std::vector<Moment>& places, DeviceTrace& trace) const;
  void endOpenPhases();
  void annotate(std::string_view name, bool start);
  void inferModules();

  DeviceInProgress& device(Field code);
  StackId stackOf(Field id) const;
  ModuleId moduleOf(Field id) const;

  Trace trace_;
  std::map<Field, DeviceInProgress> devices_;
  /// By the file's ids. One of its frames is several where functions were inlined.
  std::vector<std::vector<FrameId>> frames_{{}, {BackwardPass}};
  std::vector<StackId> stacks_{kEmptyStack};
  std::vector<std::uint32_t> stackDepths_{0};
  std::vector<std::uint32_t> moduleDepths_{0};
  std::vector<Annotation> annotations_;
  /// By series and card.
  std::map<std::pair<Field, Field>, std::vector<Track::Sample>> samples_;
  Bytes rss_ = 0;
  CallList calls_;
  std::vector<Glimpse> glimpses_;
  DetailTables details_;
  std::vector<HolderSearch> searches_;
  std::vector<Range> observed_;
  std::optional<Moment> observedSince_;
  std::vector<Gap> gaps_;
  std::vector<StepMark> stepMarks_;
  /// Whether the first checkpoint tells its step. Those of the first release do not.
  bool startsInStep_ = false;
  bool isInFirstChunk_ = true;
  bool numbersSteps_ = false;
  /// The annotations before this one are closed.
  std::size_t firstOpenAnnotation_ = 0;
  Process process_{};
  std::string stepName_;
  /// That of the frees that come now. Only those of Python's collector have one.
  StackId freeStack_;
  bool seesCollections_ = false;
  /// The GPU with the newest allocation.
  Field currentGpu_ = kCpu;
  /// By their handles, counted from 0.
  HashMap<Field, std::size_t> graphs_;
  Moment place_ = 0;
  Microseconds now_ = 0;
  std::size_t records_ = 0;
  std::size_t definitions_ = 0;
  std::string buffer_;
};

}  // namespace tidemark::live
