#include "core/formats/memray/memray_reader.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/io/byte_reader.h"
#include "core/formats/memray/memray_heap.h"
#include "core/formats/memray/memray_stacks.h"
#include "core/formats/memray/python_lines.h"
#include "core/formats/memray/thinning.h"

namespace tidemark {
namespace {

/// The fields that records are made of.
class Fields : public ByteReader {
 public:
  using ByteReader::ByteReader;

  std::uint8_t byte() { return last_ = read<std::uint8_t>(); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      value |= std::uint64_t{byte() & 0x7fU} << shift;
      if (last_ < 0x80) return value;
    }
    damaged("a number does not end");
  }

  /// In two's complement.
  std::uint64_t signedNumber() {
    const std::uint64_t zigzag = number();
    return (zigzag >> 1) ^ (0 - (zigzag & 1));
  }

  Bytes size() {
    const std::uint64_t bytes = number();
    limits::check(bytes, limits::kBlockBytes, "bytes in a block");
    return static_cast<Bytes>(bytes);
  }

  std::string string() {
    std::string text;
    while (byte() != 0) {
      limits::check(text.size(), limits::kStringBytes, "bytes in a string");
      text += static_cast<char>(last_);
    }
    return text;
  }

  /// A killed process leaves zeros after its last byte, which would complete a half-written record.
  /// No record starts with a zero.
  void stopIfInPadding() {
    if (last_ == 0 && rest(1).starts_with('\0')) throw EndOfInput();
  }

  [[noreturn]] void damaged(std::string_view what) const {
    throw InputError(fmt::format("the capture is damaged near byte {}: {}", position(), what));
  }

 private:
  std::uint8_t last_ = 0;
};

struct Header {
  std::int32_t version = 0;
  std::uint32_t pythonVersion = 0;
  bool native = false;
  bool aggregated = false;
  /// 0 if the process was killed.
  std::uint64_t calls = 0;
  std::uint64_t mainThread = 0;
  std::uint64_t runnerFrames = 0;
  bool tracesPythonAllocators = false;
};

Header readHeader(Fields& in) {
  Header header;
  in.take(kMemrayMagic.size());
  header.version = in.read<std::int32_t>();
  if (header.version < 11 || header.version > 13) {
    throw InputError(fmt::format(
        "it is a memray capture in format {}, and only formats 11 to 13 (memray 1.11 to 1.20) are known",
        header.version));
  }
  if (header.version >= 12) header.pythonVersion = in.read<std::uint32_t>();
  header.native = in.byte() != 0;
  header.aggregated = in.byte() != 0;
  header.calls = in.read<std::uint64_t>();
  in.take(3 * sizeof(std::uint64_t));  // the number of frames, and the start and end times
  in.string();                         // command line
  in.read<std::int32_t>();             // pid
  header.mainThread = in.read<std::uint64_t>();
  header.runnerFrames = in.read<std::uint64_t>();
  in.byte();  // Python's allocator
  header.tracesPythonAllocators = in.byte() != 0;
  if (header.version >= 12) in.byte();  // whether objects are tracked
  if (header.version >= 13) {
    in.string();  // the standard library's folder, then two lists of search paths
    for (int lists = 2; lists > 0;) lists -= in.string().empty();
  }
  return header;
}

enum class Call : std::uint8_t { Allocate, Free, Map, Unmap };

/// A capture of more calls is thinned, but for this many at its start and twice as many at its end.
constexpr std::uint64_t kMostCallsReadWhole = 12'000'000;
constexpr std::uint64_t kCallsAtTheStart = 1'000'000;
/// In one gap, which must fit in memory before it is thinned.
constexpr std::uint64_t kCallsInAGap = 250'000;

class CaptureReader {
 public:
  CaptureReader(Fields& in, const Header& header, bool allSteps)
      : in_(in), header_(header), stacks_(trace_.tables.stacks, header.runnerFrames), heap_(header.calls) {
    if (!allSteps && header.calls > kMostCallsReadWhole) nextGapAt_ = kCallsAtTheStart;
    switchTo(header.mainThread);
  }

  Trace read() {
    try {
      if (header_.aggregated) {
        while (readAggregated(in_.byte())) {
        }
      } else if (header_.version == 11) {
        while (readVersion11(in_.byte())) {
        }
      } else {
        while (readVersion12(in_.byte())) {
        }
      }
    } catch (const EndOfInput&) {
      trace_.notes.add(Loss::Events,
                       "The capture has no end: its process was killed or is still running, or a copy was "
                       "stopped. This shows it as far as it goes.");
    }
    if (header_.aggregated) finishAggregated();
    addNotes();
    if (!rss_.samples.empty()) heap_.trace.tracks.push_back(std::move(rss_));
    trace_.devices.push_back(std::move(heap_.trace));
    return std::move(trace_);
  }

 private:
  struct Code {
    Frame frame;
    std::string lineTable;
  };
  struct Aggregate {
    Address block;
    StackId stack;
    Bytes atPeak;
    Bytes atEnd;
  };

  /// Each of these three returns false after the last record.
  bool readVersion12(std::uint8_t tag) {
    if (tag >= 128) {
      const Address address = readRecentAddress((tag >> 3) & 15);
      const int allocator = (tag & 7) != 0 ? tag & 7 : in_.byte();
      const Call call = callOf(allocator, 5, 1, 14);
      const bool hasStack = header_.native && call != Call::Free;
      const std::uint64_t native = hasStack ? nativeNode_ += in_.signedNumber() : 0;
      apply(call, address, call == Call::Free ? 0 : in_.size(), native);
    } else if (tag >= 64) {
      const std::uint64_t code = in_.number();
      const std::uint64_t offset = in_.signedNumber();
      push((2 * code) + (tag & 1), offset, [&] { return frameIn(code, offset, (tag & 1) != 0); });
    } else if (tag >= 32) {
      readRecentAddress((tag >> 1) & 15);  // of a Python object
      if (header_.native && (tag & 1) != 0) nativeNode_ += in_.signedNumber();
    } else if (tag >= 16) {
      pop((tag & 15) + 1);
    } else if (tag == 2) {
      readSample();
    } else if (tag != 1) {
      readCommon(tag);
    }
    return tag != 1;
  }

  bool readVersion11(std::uint8_t tag) {
    const int flags = tag >> 4;
    switch (tag & 15) {
      case 1:
      case 2: {
        const Call call = callOf(flags, 2, 15, 10);
        const bool hasStack = (tag & 15) == 2;
        const Address address = address_ += in_.signedNumber();
        const Bytes size = hasStack || call != Call::Free ? in_.size() : 0;
        apply(call, address, size, hasStack ? nativeNode_ += in_.signedNumber() : 0);
        break;
      }
      case 3: {
        const std::uint64_t id = frameId_ += in_.signedNumber();
        Frame frame = readFunction();
        frame.line = std::max(static_cast<std::int32_t>(line_ += in_.signedNumber()), 0);
        frames_[id] = {trace_.tables.stacks.intern(frame), (flags & 1) == 0};
        break;
      }
      case 4: push(frameId_ += in_.signedNumber(), 0, [&] { return storedFrame(frameId_); }); break;
      case 9: pop(flags + 1); break;
      case 11: readSample(); break;
      default:
        if (tag == 16) return false;
        readCommon(tag);
    }
    return true;
  }

  bool readAggregated(std::uint8_t tag) {
    const bool old = header_.version == 11;
    switch (tag) {
      case 1: {
        const auto [time, rss, heap] = in_.read<std::array<std::uint64_t, 3>>();
        addSample(rss);
        break;
      }
      case 2: readAggregate(); break;
      case 3: {
        const std::uint64_t frame = old ? in_.read<std::uint64_t>() : in_.number();
        stacks_.addPython(old ? in_.read<std::uint32_t>() : in_.number(), storedFrame(frame));
        break;
      }
      case 4: old ? readAggregatedFrame11() : readAggregatedFrame12(); break;
      case 13:
        in_.number();  // the address of a Python object
        if (header_.native) in_.number();
        break;
      case 15: return false;
      default: readCommon(tag);
    }
    return true;
  }

  void readCommon(std::uint8_t tag) {
    switch (tag) {
      case 0: throw EndOfInput();
      case 5: {
        instruction_ += in_.signedNumber();
        stacks_.addNative(nativeNode_ += in_.signedNumber(), instruction_);
        break;
      }
      case 6: stacks_.startGeneration(); break;
      case 7: readBinary(); break;
      case 10: in_.string(); break;  // the thread's name
      case 12: switchTo(in_.read<std::uint64_t>()); break;
      case 14: readCode(); break;
      default: in_.damaged(fmt::format("record type {} is unknown", tag));
    }
  }

  Call callOf(int allocator, int free, int pythonFree, int map) const {
    if (allocator == free || allocator == pythonFree) return Call::Free;
    return allocator == map ? Call::Map : allocator == map + 1 ? Call::Unmap : Call::Allocate;
  }

  Address readRecentAddress(int age) {
    if (age < 15) return recent_[(newest_ - age) & 15];
    return recent_[++newest_ & 15] = (address_ += in_.signedNumber()) << 3;
  }

  void apply(Call call, Address address, Bytes size, std::uint64_t native) {
    in_.stopIfInPadding();
    if (calls_++ == nextGapAt_) endGap();
    if (call == Call::Free) return heap_.free(address);
    if (call == Call::Unmap) return heap_.unmap(address, size);
    const StackId stack = stacks_.stack(node_, native, stacks_.generation(), thread_ == header_.mainThread);
    call == Call::Map ? heap_.map(address, size, stack) : heap_.allocate(address, size, stack);
  }

  /// The first call only starts one.
  [[gnu::noinline]] void endGap() {
    if (gapFrom_) heap_.thinFrom(*gapFrom_, rss_.samples);
    gapFrom_ = heap_.lastMoment();
    if (calls_ + (2 * kCallsAtTheStart) < header_.calls) nextGapAt_ += kCallsInAGap;
  }

  void switchTo(std::uint64_t thread) {
    nodeOfThread_[thread_] = node_;
    node_ = nodeOfThread_[thread_ = thread];
  }

  template <class MakeFrame>
  void push(std::uint64_t frame, std::uint64_t offset, MakeFrame makeFrame) {
    const auto [entry, added] = callees_.try_emplace({frame, pairKey(node_, offset)});
    if (added) entry->second = stacks_.addPython(node_, makeFrame());
    node_ = entry->second;
  }

  void pop(int count) {
    for (; count > 0; --count) node_ = stacks_.pythonCaller(node_);
  }

  Frame readFunction() {
    const StringId function = trace_.tables.stacks.intern(in_.string());
    return {trace_.tables.stacks.intern(in_.string()), function};
  }

  void readCode() {
    const std::uint64_t id = in_.number();
    Frame frame = readFunction();
    frame.line = static_cast<std::int32_t>(line_ += in_.signedNumber());
    const std::uint64_t length = in_.number();
    limits::check(length, limits::kStringBytes, "bytes in a string");
    code_[id] = {frame, std::string(in_.take(length), length)};
  }

  MemrayStacks::PythonFrame frameIn(std::uint64_t id, std::uint64_t offset, bool entersInterpreter) {
    const auto [entry, added] = frameAt_.try_emplace({id, offset});
    if (added) {
      const Code& code = stored(code_, id);
      Frame frame = code.frame;
      frame.line =
          pythonLine(header_.pythonVersion, code.lineTable, frame.line, static_cast<std::int64_t>(offset));
      entry->second = trace_.tables.stacks.intern(frame);
    }
    return {entry->second, entersInterpreter};
  }

  template <class T>
  const T& stored(const HashMap<std::uint64_t, T>& table, std::uint64_t id) {
    const auto known = table.find(id);
    if (known != table.end()) return known->second;
    in_.stopIfInPadding();
    in_.damaged("it refers to a function that it never stored");
  }
  MemrayStacks::PythonFrame storedFrame(std::uint64_t id) { return stored(frames_, id); }

  void readBinary() {
    const std::string path = in_.string();
    const std::uint64_t count = in_.number();
    const auto bias = in_.read<Address>();
    std::vector<LoadSegment> segments;
    while (segments.size() < count) {
      if (in_.byte() != 8) {
        in_.stopIfInPadding();
        in_.damaged("a binary lacks a segment");
      }
      segments.push_back({in_.read<Address>(), in_.number()});
    }
    stacks_.addBinary(path, bias, segments);
  }

  void readSample() {
    const std::uint64_t rss = in_.number();
    const std::uint64_t milliseconds = in_.number();
    in_.stopIfInPadding();
    heap_.setTime(1000 *
                  static_cast<Microseconds>(std::min<std::uint64_t>(milliseconds, limits::kTime / 2000)));
    addSample(rss);
  }

  void addSample(std::uint64_t rss) {
    limits::check(rss, limits::kBlockBytes, "bytes in a block");
    limits::check(rss_.samples.size(), limits::kEvents, "events");
    rss_.samples.push_back({heap_.lastMoment(), static_cast<Bytes>(rss)});
  }

  void readAggregatedFrame11() {
    const auto id = in_.read<std::uint64_t>();
    Frame frame = readFunction();
    frame.line = std::max(in_.read<std::int32_t>(), 0);
    frames_[id] = {trace_.tables.stacks.intern(frame), in_.byte() != 0};
  }

  void readAggregatedFrame12() {
    const std::uint64_t id = in_.number();
    const std::uint64_t code = in_.number();
    const std::uint64_t offset = in_.signedNumber();
    frames_[id] = frameIn(code, offset, in_.byte() != 0);
  }

  void readAggregate() {
    const auto [thread, allocator, native, python, generation, countAtPeak, countAtEnd, atPeak, atEnd] =
        in_.read<std::array<std::uint64_t, 9>>();
    limits::check(std::max(atPeak, atEnd), limits::kBlockBytes, "bytes in a block");
    aggregates_.push_back({aggregates_.size() + 1,
                           stacks_.stack(python, native, generation, thread == header_.mainThread),
                           static_cast<Bytes>(atPeak), static_cast<Bytes>(atEnd)});
  }

  /// Rises to the peak and then goes to the final state, by way of nothing higher.
  void finishAggregated() {
    heap_.trace.atMost.addresses = false;
    heap_.trace.recordedEvents = aggregates_.size();
    for (const Aggregate& each : aggregates_) {
      if (each.atPeak > 0) heap_.allocate(each.block, each.atPeak, each.stack);
    }
    for (const Aggregate& each : aggregates_) {
      if (each.atPeak > 0 && each.atEnd != each.atPeak) heap_.free(each.block);
    }
    for (const Aggregate& each : aggregates_) {
      if (each.atEnd > 0 && each.atEnd != each.atPeak) heap_.allocate(each.block, each.atEnd, each.stack);
    }
    if (!rss_.samples.empty()) {
      rss_.samples = {std::ranges::max(rss_.samples, {}, &Track::Sample::bytes),
                      {heap_.lastMoment(), rss_.samples.back().bytes}};
    }
    trace_.notes.add(
        Loss::Detail,
        "An aggregated capture has only the peak and the end: each block is the total of one stack, and "
        "their "
        "order means nothing. Record without --aggregate to see the course of the run.");
  }

  void addNotes() {
    if (!heap_.trace.gaps.empty()) {
      heap_.trace.recordedEvents = eventsBeforeThinning(heap_.trace);
      trace_.notes.add(Loss::Detail,
                       "To open quickly, the middle of this long capture has only the blocks that were alive "
                       "at intervals, and at its peak. --all-steps reads them all.");
    }
    if (const std::vector<std::string> missing = stacks_.missingBinaries(); !missing.empty()) {
      trace_.notes.add(
          Loss::Detail,
          fmt::format("Native frames are unnamed or left out for {} that cannot be read here as recorded, "
                      "such as {:.200}. "
                      "Open the capture on the machine that made it.",
                      countOf(std::ssize(missing), "file"), baseName(missing.front())));
    }
    if (!header_.tracesPythonAllocators) {
      trace_.notes.add(
          Loss::Detail,
          "Small Python objects show as the arenas that hold them. Record with --trace-python-allocators to "
          "see each one.");
    }
  }

  Fields& in_;
  Header header_;
  Trace trace_;

  MemrayStacks stacks_;
  MemrayHeap heap_;
  Track rss_;
  std::vector<Aggregate> aggregates_;
  std::uint64_t calls_ = 0;
  std::uint64_t nextGapAt_ = std::numeric_limits<std::uint64_t>::max();
  std::optional<Moment> gapFrom_;

  HashMap<std::uint64_t, Code> code_;
  HashMap<std::pair<std::uint64_t, std::uint64_t>, FrameId> frameAt_;
  HashMap<std::uint64_t, MemrayStacks::PythonFrame> frames_;
  HashMap<std::pair<std::uint64_t, std::uint64_t>, MemrayStacks::Node> callees_;
  HashMap<std::uint64_t, MemrayStacks::Node> nodeOfThread_;
  std::uint64_t thread_ = 0;
  MemrayStacks::Node node_ = 0;

  // Most fields are differences from the one before.
  std::uint64_t address_ = 0;
  std::uint64_t instruction_ = 0;
  std::uint64_t nativeNode_ = 0;
  std::uint64_t frameId_ = 0;
  std::uint64_t line_ = 0;
  std::array<Address, 16> recent_{};
  unsigned newest_ = 0;
};

}  // namespace

Trace readMemray(Input& input, bool allSteps) {
  Fields in(input);
  Header header;
  try {
    header = readHeader(in);
  } catch (const EndOfInput&) {
    throw InputError("it is a memray capture that is cut short in its header");
  }
  header.calls = std::min(header.calls, input.likelySize());
  Trace trace = CaptureReader(in, header, allSteps).read();
  input.verifyChecksum();
  if (header.aggregated && trace.notes.tellOf(Loss::Events))
    throw InputError("it is an aggregated memray capture without an end, so its totals are unknown");
  return trace;
}

}  // namespace tidemark
