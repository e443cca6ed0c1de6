#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

/// What the agent tells the collector, and what a .tidemark file stores. Stored files depend on every
/// number and on the order of fields: add at the end, and change nothing.
namespace tidemark::live {

using Field = std::uint64_t;

enum class Kind : std::uint8_t {
  Process = 1,
  Note,
  Frame,
  Stack,
  Module,
  OlderBlock,
  OlderSegment,
  Alloc,
  Release,
  Free,
  Reserve,
  Unreserve,
  Oom,
  Saved,
  Enter,
  Exit,
  NodeStart,
  NodeEnd,
  PhaseStart,
  PhaseEnd,
  Step,
  Sample,
  Settings,
  Rank,
  HeapAlloc,
  HeapFree,
  Collection,
  GraphLaunch,
  Shape,
  Origin,
  Named,
  Holder,
  HolderSize,
  Search,
  Held,
  About,
  Highlight,
  Used,
  Observing,
  // The collector replaces these, so they are never stored.
  NativeFrame = 100,
  NodeFrame,
  Totals,
  HasOptimizer,
  Card,
  SavedBy,
  OwnedBy,
};

/// Such a record holds for the rest of the recording. A checkpoint repeats all of them, in their order.
constexpr bool isDefinition(Kind kind) {
  using enum Kind;
  return std::ranges::contains(
      std::array{Process, About, Note, Frame, Stack, Module, Shape, Origin, Holder, HolderSize}, kind);
}

/// A device is kCpu, or one more than its CUDA index.
constexpr Field kCpu = 0;
/// Frames, stacks and modules are numbered in the order of their definition; 0 is none.
constexpr Field kBackwardFrame = 1;

/// Text: the program's name.
struct Process {
  static constexpr Kind kKind = Kind::Process;
  Field nativeStacks, countsSaved;
  /// In microseconds since 1970; 0 if unknown.
  Field startedAt;
  Field attached;
  /// The CPU tensors from before the attach could not be listed.
  Field lacksOlderTensors;
  /// HeapAlloc records follow.
  Field samplesHeap;
  /// Of the process, whose agent can be asked for a search while it is recorded.
  Field id;
};
/// The process's place in a job of several. A later one corrects an earlier one.
struct Rank {
  static constexpr Kind kKind = Kind::Rank;
  Field rank;
  /// 0 if unknown.
  Field worldSize;

  bool mayHavePeers() const { return worldSize != 1; }
  bool operator==(const Rank&) const = default;
};
/// Text: the name of the process's host, the version of a program, or the class of the exception that ended
/// it.
struct About {
  static constexpr Kind kKind = Kind::About;
  enum Topic : std::uint8_t { Host, Python, PyTorch, Exception };
  Field topic;
};
/// In a checkpoint: why the events since the one before are worth keeping.
struct Highlight {
  static constexpr Kind kKind = Kind::Highlight;
  /// A sampled peak, as of RSS, is never exact.
  enum Reason : std::uint8_t { Oom, Peak, SampledPeak };
  Field reason;
  /// Each that can have a peak has a number of its own.
  Field counter;

  auto operator<=>(const Highlight&) const = default;
};
/// Text: a sentence for the user.
struct Note {
  static constexpr Kind kKind = Kind::Note;
  /// `urgent` ones are printed as they happen.
  Field urgent, eventsLost;
  /// A device is in use that is not recorded.
  Field lacksDevice;
  /// What came before the first event was left out.
  Field startsLate;
};
/// Text: file, NUL, function. An id that is repeated adds the function into which the last was inlined.
struct Frame {
  static constexpr Kind kKind = Kind::Frame;
  Field id, line;
};
/// Text: the binary.
struct NativeFrame {
  static constexpr Kind kKind = Kind::NativeFrame;
  Field id, offset;
};
/// Text: the mangled class of an autograd node.
struct NodeFrame {
  static constexpr Kind kKind = Kind::NodeFrame;
  Field id;
};
struct Stack {
  static constexpr Kind kKind = Kind::Stack;
  Field caller, frame;
};
/// Text: name, NUL, class.
struct Module {
  static constexpr Kind kKind = Kind::Module;
  Field parent, parameterBytes, sizeUnknown;
};

/// Text: the type of the elements, NUL, the sizes, as in "float32" and "[64, 1024]". Either may be empty.
struct Shape {
  static constexpr Kind kKind = Kind::Shape;
  Field unused;
};

/// An origin is a place that makes the same tensor in every step. This tells one fact about all of its
/// blocks, also about earlier ones. Text: the fact; an empty one takes it back. From the agent, a NUL and
/// a vaguer fact may follow, for an origin whose blocks turn out to differ.
struct Origin {
  static constexpr Kind kKind = Kind::Origin;
  enum Fact : std::uint8_t { Operator, SavedByNode, GradientOf, FactCount };
  Field id, fact;
};

/// What a block's tensor is. Shapes are numbered in the order of their definition; 0 is unknown.
struct Identity {
  Field origin, shape;
};

/// `size` is 0 where it equals `requested` or is unknown.
struct Alloc {
  static constexpr Kind kKind = Kind::Alloc;
  Field device, address, requested, stack, module, size, stream;
};
/// The same record, with the fields that follow.
struct IdentifiedAlloc {
  static constexpr Kind kKind = Kind::Alloc;
  Alloc block;
  Identity identity;
};

enum Purpose : std::uint8_t { NoPurpose, Parameter, Gradient, OptimizerState };
/// Alive since before the first event, wherever this record stands. A repeat only adds a purpose.
struct OlderBlock {
  static constexpr Kind kKind = Kind::OlderBlock;
  Alloc block;
  Field purpose, released;
  Identity identity;
};

/// Text: the name of a live block, such as "layers.3.up.weight".
struct Named {
  static constexpr Kind kKind = Kind::Named;
  Field device, address, purpose;
};

/// A live block is the gradient of a parameter, or an optimizer's state for it. Text: the state's key.
struct OwnedBy {
  static constexpr Kind kKind = Kind::OwnedBy;
  Field device, address, purpose, parameterDevice, parameter;
};

/// Whether each operator's inputs are told from now on.
struct Observing {
  static constexpr Kind kKind = Kind::Observing;
  Field on;
};
/// A live block is the input of an operator. With no stack, a node keeps it for another backward pass.
struct Used {
  static constexpr Kind kKind = Kind::Used;
  Field device, address, stack;
};

/// Text: the class of an autograd node that keeps this block for the backward pass.
struct SavedBy {
  static constexpr Kind kKind = Kind::SavedBy;
  Field device, address;
};

/// A path from a name in the program to memory, as one more step after `parent`. Holders are numbered in the
/// order of their definition; 0 is none. Text: the step, such as "main():meter", ".values" or "[*]".
struct Holder {
  static constexpr Kind kKind = Kind::Holder;
  Field parent;
};

/// One search found that a holder's path leads to about this many objects which have memory beneath them.
struct HolderSize {
  static constexpr Kind kKind = Kind::HolderSize;
  Field holder, objects;
};

/// A search for holders starts, or ends. Its Held records lie between the two.
struct Search {
  static constexpr Kind kKind = Kind::Search;
  /// `Near` covers the program's own variables and those of running functions, and `Whole` every object.
  enum Stage : std::uint8_t { Starts, CutShort, Near, Whole };
  Field stage;
  /// With `Whole`: the holder of every tensor that the search did not find.
  Field holderOfRest;
  /// The program has ended, so the variables of its functions are gone.
  Field atExit;
};

/// What holds a live block from now on. A file has one only where that changes.
struct Held {
  static constexpr Kind kKind = Kind::Held;
  Field device, address, holder;
  /// It is a sample of the heap, and `device` means nothing.
  Field inHeap;
  /// Only a whole search gets to it.
  Field far;
  /// Of the tensor through which it is held, which may be a small view of the block.
  Field shape, tensorBytes;
};
/// The program let go of a block, which other streams may still use.
struct Release {
  static constexpr Kind kKind = Kind::Release;
  Field device, address;
};
struct Free {
  static constexpr Kind kKind = Kind::Free;
  Field device, address, size;
};
/// A sample of the memory that is no tensor. It stands for `bytes`, which for a small block is more than its
/// size.
struct HeapAlloc {
  static constexpr Kind kKind = Kind::HeapAlloc;
  Field address, bytes, stack, module;
  /// It is from before the first event, wherever this record stands.
  Field older;
};
struct HeapFree {
  static constexpr Kind kKind = Kind::HeapFree;
  Field address;
};
/// Whether the frees that follow are made while Python's collector of reference cycles runs. The first says
/// that the agent can tell.
struct Collection {
  static constexpr Kind kKind = Kind::Collection;
  Field running;
};
/// A CUDA graph is replayed, which allocates nothing.
struct GraphLaunch {
  static constexpr Kind kKind = Kind::GraphLaunch;
  Field graph;
};
template <Kind kOfSegment>
struct Segment {
  static constexpr Kind kKind = kOfSegment;
  Field device, address, size, expandable, stream, stack, poolHigh, poolLow;
  /// The address is made up, because the allocator gave only its total.
  Field onlyTotal;
};
using OlderSegment = Segment<Kind::OlderSegment>;
using Reserve = Segment<Kind::Reserve>;
using Unreserve = Segment<Kind::Unreserve>;
/// From an allocator whose segments cannot be seen: allocated bytes before the next event, reserved after it.
struct Totals {
  static constexpr Kind kKind = Kind::Totals;
  Field device, allocated, reserved;
};
struct Oom {
  static constexpr Kind kKind = Kind::Oom;
  Field device, size, stack, knowsDriverFree, driverFree, stream;
};

/// A tensor that is not a parameter was saved for backward. `storage` is 0 if it is a parameter's.
struct Saved {
  static constexpr Kind kKind = Kind::Saved;
  Field thread, bytes, storage, storageBytes, stack;
};
struct Enter {
  static constexpr Kind kKind = Kind::Enter;
  Field thread, rss, module;
};
/// A set of GPUs, with one bit for each. Those from 63 on share the last.
constexpr Field gpuBit(Field device) {
  return device == kCpu ? 0 : Field{1} << std::min<Field>(device - 1, 63);
}
/// `gpus` are those on which the thread has allocated since its outermost call or node started.
struct Exit {
  static constexpr Kind kKind = Kind::Exit;
  Field thread, rss, gpus;
};
/// An autograd node starts to run; `module` made it.
struct NodeStart {
  static constexpr Kind kKind = Kind::NodeStart;
  Field module, thread;
};
struct NodeEnd {
  static constexpr Kind kKind = Kind::NodeEnd;
  Field thread, gpus;
};
/// The step before ends here. From the agent, the program said so; in a file, `number` is the new step's.
struct Step {
  static constexpr Kind kKind = Kind::Step;
  Field number;
  /// The program did not mark it: the collector only counted an update or a call of the model. Readers find
  /// the steps themselves.
  Field onlyCounted;
};
enum Series : std::uint8_t {
  Rss,
  VirtualSize,
  WorkerRss,
  ProcessGpu,
  AnonymousRss,
  WorkerPrivate,
  MallocHeap,
  SeriesCount
};
struct Sample {
  static constexpr Kind kKind = Kind::Sample;
  Field series, bytes;
  /// For ProcessGpu, the card; kCpu stands for the sum over all cards.
  Field device;
};
/// Text: the PCI address of a CUDA device.
struct Card {
  static constexpr Kind kKind = Kind::Card;
  Field device;
};
template <Kind kOfMark>
struct Mark {
  static constexpr Kind kKind = kOfMark;
  Field unused;
};
/// Text: what the CUDA allocator now runs under, as PYTORCH_CUDA_ALLOC_CONF would have it.
using Settings = Mark<Kind::Settings>;
/// Text: the phase's name.
using PhaseStart = Mark<Kind::PhaseStart>;
using PhaseEnd = Mark<Kind::PhaseEnd>;
/// The program has one, so its steps will be the optimizer's.
using HasOptimizer = Mark<Kind::HasOptimizer>;

constexpr std::size_t kMostFields = 12;
constexpr std::size_t kLongestText = 8192;
constexpr std::string_view kNoPythonHolder = "<no Python object>";
constexpr std::string_view kOptimizerPhase = "Optimizer.step#";

/// Any of the above, with its time in microseconds since the recording began.
struct Record {
  Kind kind = Kind::Process;
  Field time = 0;
  std::array<Field, kMostFields> fields{};
  std::string_view text;

  Record() = default;
  template <class Typed>
  explicit Record(const Typed& typed, Field time = 0, std::string_view text = {})
      : kind(Typed::kKind), time(time), text(text.substr(0, kLongestText)) {
    static_assert(sizeof(Typed) <= sizeof(fields));
    std::memcpy(fields.data(), &typed, sizeof(Typed));
  }

  template <class Typed>
  Typed as() const {
    Typed typed;
    std::memcpy(&typed, fields.data(), sizeof(Typed));
    return typed;
  }

  /// The text before and after its NUL.
  std::pair<std::string_view, std::string_view> texts() const {
    const std::size_t at = std::min(text.find('\0'), text.size());
    return {text.substr(0, at), text.substr(std::min(at + 1, text.size()))};
  }
};

inline std::string joinTexts(std::string_view first, std::string_view second) {
  return std::string(first.substr(0, kLongestText / 2)).append(1, '\0').append(second);
}

}  // namespace tidemark::live
