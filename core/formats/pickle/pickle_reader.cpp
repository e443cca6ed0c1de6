#include "core/formats/pickle/pickle_reader.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/io/byte_reader.h"
#include "core/formats/pickle/dict_shapes.h"
#include "core/formats/pickle/memo.h"
#include "core/formats/pickle/opcodes.h"
#include "core/formats/pickle/stack_runs.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

using namespace opcodes;
using Kind = Value::Kind;

/// On the stack, a value's `extra` is its memo index plus one: Python memoizes a container before
/// filling it, so the memo must learn what it became.
class Machine : ByteReader {
 public:
  Machine(Input& input, Document& document)
      : ByteReader(input, [this] { checkSizes(); }), document_(document) {
    memo_.reserve(std::min(input.likelySize() / 32, std::uint64_t{64'000'000}));
  }

  [[gnu::flatten]] Pickle run() {
    try {
      while (step()) {
      }
    } catch (const EndOfInput&) {
      return salvage();
    }
    if (isFollowedByAnother()) refuseSeveralRecordings();
    return {top(), {}, false};
  }

 private:
  [[gnu::noinline]] bool isFollowedByAnother() try {
    std::uint8_t next = 0;
    while (std::isspace(next = read<std::uint8_t>())) {
    }
    return next == Proto;
  } catch (const EndOfInput&) {
    return false;
  }

  bool step() {
    const auto opcode = read<std::uint8_t>();
    switch (opcode) {
      case BinGet: recall(read<std::uint8_t>()); break;
      case LongBinGet: recall(read<std::uint32_t>()); break;
      case Memoize: memoize(memo_.size()); break;
      case BinPut: memoize(read<std::uint8_t>()); break;
      case LongBinPut: memoize(read<std::uint32_t>()); break;
      case BinInt1: push({read<std::uint8_t>(), Kind::Int}); break;
      case BinInt2: push({read<std::uint16_t>(), Kind::Int}); break;
      case BinInt: push({read<std::int32_t>(), Kind::Int}); break;
      case Long1: push({readLong(read<std::uint8_t>()), Kind::Int}); break;
      case ShortBinUnicode:
      case ShortBinString:
      case ShortBinBytes: pushString(read<std::uint8_t>()); break;
      case BinUnicode:
      case BinString:
      case BinBytes: pushString(read<std::uint32_t>()); break;
      case EmptyDict: push({0, Kind::EmptyDict}); break;
      case EmptyList:
      case EmptyTuple:
      case EmptySet: push({0, Kind::EmptyList}); break;
      case Mark: mark(); break;
      case SetItems: fill(popMark(), &Document::setItems); break;
      case Appends:
      case AddItems: fill(popMark(), &Document::append); break;
      case Stop: return false;
      default: rareStep(opcode);
    }
    return true;
  }

  [[gnu::noinline]] void rareStep(std::uint8_t opcode) {
    switch (opcode) {
      case Proto:
        if (!stack_.empty()) refuseSeveralRecordings();  // the first was cut short
        if (const int protocol = read<std::uint8_t>(); protocol > 5) {
          throw InputError(fmt::format("it uses pickle protocol {}, and only 2 to 5 are known", protocol));
        }
        break;
      case FrameStart: read<std::uint64_t>(); break;
      case None: push({}); break;
      case NewTrue: push({1, Kind::Bool}); break;
      case NewFalse: push({0, Kind::Bool}); break;
      case BinFloat:
        push({static_cast<std::int64_t>(__builtin_bswap64(read<std::uint64_t>())), Kind::Float});
        break;
      case BinUnicode8:
      case BinBytes8:
      case ByteArray8: pushString(read<std::uint64_t>()); break;
      case Append: fill(lastItems(1), &Document::append); break;
      case SetItem: fill(lastItems(2), &Document::setItems); break;
      case Tuple1:
      case Tuple2:
      case Tuple3: collect(lastItems(opcode - Tuple1 + 1), Kind::EmptyList, &Document::append); break;
      case Tuple:
      case List:
      case FrozenSet: collect(popMark(), Kind::EmptyList, &Document::append); break;
      case Dict: collect(popMark(), Kind::EmptyDict, &Document::setItems); break;
      case Pop: stack_.resize(lastItems(1)); break;
      case PopMark: stack_.resize(popMark()); break;
      case Dup: push({top().payload, top().kind}); break;
      case Global:
      case Inst: {
        const std::string module = readLine();
        if (opcode == Inst) refuseCode(module, readLine());
        pushDictType(module, readLine());
        break;
      }
      case StackGlobal: {
        const std::string_view module = document_.text(stack_[lastItems(2)]);
        const std::string_view name = document_.text(top());
        stack_.resize(lastItems(2));
        pushDictType(module, name);
        break;
      }
      case Reduce: makeEmptyDict(); break;
      default: damaged(fmt::format("opcode 0x{:02x} is not plain data", opcode));
    }
  }

  /// The one kind of name that is allowed, since statistics are saved as a `defaultdict(dict)`.
  void pushDictType(std::string_view module, std::string_view name) {
    const bool isDict = module == "collections"
                            ? isOneOf(name, {"defaultdict", "OrderedDict"})
                            : isOneOf(module, {"builtins", "__builtin__"}) && name == "dict";
    if (!isDict) refuseCode(module, name);
    push({0, Kind::DictType});
  }

  /// Stands in for the call of such a type. The items follow as those of any dict do.
  void makeEmptyDict() {
    const std::size_t type = lastItems(2);
    const std::span<const Value> arguments = document_.items(top());
    if (stack_[type].kind != Kind::DictType || !top().isList() || arguments.size() > 1 ||
        (arguments.size() == 1 && arguments[0].kind != Kind::DictType)) {
      damaged("it calls something, which is not plain data");
    }
    stack_.resize(type);
    push({0, Kind::EmptyDict});
  }

  [[noreturn]] static void refuseCode(std::string_view module, std::string_view name) {
    throw InputError(
        fmt::format("this pickle names the Python class or function {:.100}.{:.100}, but a memory snapshot "
                    "holds only plain "
                    "data. Nothing was run",
                    module, name));
  }

  [[noreturn, gnu::noinline]] void damaged(std::string_view what) const {
    throw InputError(fmt::format("the pickle is damaged near byte {}: {}", position(), what));
  }

  /// Not for each value: one window of input cannot add enough to matter.
  void checkSizes() const {
    limits::check(stack_.size(), limits::kObjects, "items in lists and dicts");
    limits::check(memo_.size(), 8 * limits::kEvents, "shared objects");
  }

  /// Keeps the low 64 bits, so an address above 2^63 is the same from Python and from C++.
  std::int64_t readLong(std::size_t length) {
    const std::size_t kept = std::min<std::size_t>(length, 8);
    const bool canReadWhole = rest().size() >= 8;
    const char* bytes = take(length);
    if (length == 0) return 0;
    std::uint64_t bits = 0;
    if (canReadWhole) {
      std::memcpy(&bits, bytes, 8);
    } else {
      std::memcpy(&bits, bytes, kept);
    }
    if (length > 9 || (length == 9 && bytes[8] != 0)) return INT64_MAX;
    const auto unused = 64 - (8 * kept);
    return static_cast<std::int64_t>(bits << unused) >> unused;
  }

  std::string readLine() {
    std::string line;
    for (char letter = read<char>(); letter != '\n' && line.size() < 100; letter = read<char>())
      line += letter;
    return line;
  }

  /// Field by field: copying a Value that was just put together stalls the processor.
  void push(const Value& value) {
    Value& slot = stack_.emplace_back();
    slot.payload = value.payload;
    slot.kind = value.kind;
  }

  void pushString(std::uint64_t length) {
    limits::check(length, limits::kStringBytes, "bytes in a string");
    push(document_.makeString({take(length), length}));
  }

  Value& top() { return stack_[lastItems(1)]; }

  /// Where the last `count` values start.
  std::size_t lastItems(std::size_t count) const {
    if (stack_.size() < count + marks_.back()) damaged("a value is missing");
    return stack_.size() - count;
  }

  std::size_t popMark() {
    if (marks_.size() == 1) damaged("a mark is missing");
    const std::size_t first = marks_.back();
    marks_.pop_back();
    return first;
  }

  void recall(std::size_t index) {
    if (!memo_.has(index)) damaged("it refers to an object that it never stored");
    push(memo_.get(index));
  }

  void memoize(std::size_t index) {
    Value& value = top();
    if (index == memo_.size()) [[likely]] {
      memo_.push(value);
    } else {
      if (index > position() + UINT8_MAX) damaged("a memo index is larger than the file");
      if (memo_.has(index)) {
        runs_.clear();
        shapes_.clear();
      }
      memo_.set(index, value);
    }
    value.extra = index + 1;
  }

  using Fill = void (Document::*)(Value&, std::span<const Value>);

  /// Moves the values from `first` on into the container beneath them.
  void fill(std::size_t first, Fill how) {
    if (first <= marks_.back()) damaged("a container is missing");
    Value& container = stack_[first - 1];
    (document_.*how)(container, std::span(stack_).subspan(first));
    if (container.extra != 0) memo_.set(container.extra - 1, container);
    stack_.resize(first);
  }

  void collect(std::size_t first, Kind empty, Fill how) {
    Value container{0, empty};
    (document_.*how)(container, std::span(stack_).subspan(first));
    stack_.resize(first);
    push(container);
  }

  void mark() {
    if (stack_.size() > marks_.back() && stack_.back().kind == Kind::EmptyList && readStackRun()) return;
    limits::check(marks_.size(), limits::kNesting, "levels of nesting");
    const bool opensDict = stack_.size() > marks_.back() && stack_.back().kind == Kind::EmptyDict;
    marks_.push_back(stack_.size());
    if (opensDict && rest().size() >= DictShape::kReach) readKnownDict();
  }

  /// Makes the dict an event or a block at one go if it starts in a known shape. If an event ends in an
  /// unusual way, its other items follow one by one.
  void readKnownDict() {
    const std::string_view input = rest();
    const char* const bytes = input.data();
    const DictShape* shape =
        shapes_.find(bytes, runs_.previousStack(), [&](const DictShape::Recalled& recalled) {
          const Value value = recalledAt(bytes + recalled.offset);
          return value.kind == recalled.value.kind && value.payload == recalled.value.payload;
        });
    if (!shape) {
      if (shapes_.wantsAnother()) learnShape();
      return;
    }
    const Ending ending = endingOf(input.substr(shape->length));
    Value& dict = stack_.back();
    if (const auto* event = std::get_if<TraceEvent>(&shape->like)) {
      TraceEvent& added = shape->fill(document_.addEvent(dict, *event), bytes);
      if (ending.length > 0) added.stack = ending.stack;
    } else if (ending.length > 0) {
      shape->fill(document_.addBlock(dict, std::get<ListedBlock>(shape->like)), bytes).stack = ending.stack;
    } else {
      return;
    }
    take(shape->length + ending.length);
    for (const Value& value : shape->memoized) memo_.push(value);
    if (ending.length == 0) return;
    if (ending.newList != Kind::None) memo_.push({ending.stack, ending.newList});
    if (dict.extra != 0) memo_.set(dict.extra - 1, dict);
    marks_.pop_back();
  }

  /// A dict's last item, if that is its stack, and the opcode that closes the dict.
  struct Ending {
    /// 0 if the dict goes on in another way.
    std::size_t length = 0;
    StackId stack = kEmptyStack;
    /// What it adds to the memo.
    Kind newList = Kind::None;
  };

  Ending endingOf(std::string_view input) {
    if (!startsWithKeyOfStack(input)) return {};
    const std::size_t list = widthOfGet(input[0]);
    Ending ending;
    if (const Value shared = recalledAt(&input[list]); shared.kind == Kind::Stack) {
      ending = {list + widthOfGet(input[list]), StackId(shared.id())};
    } else if (input[list] != EmptyList || static_cast<Opcode>(input[list + 1]) != Memoize) {
      return {};
    } else if (input[list + 2] != Mark) {
      ending = {list + 2, kEmptyStack, Kind::EmptyList};
    } else if (const StackRuns::Run* run = stackRunAt(input.substr(list + 3))) {
      ending = {list + 3 + run->bytes.size(), run->stack, Kind::Stack};
    }
    if (ending.length == 0 || !input.substr(ending.length).starts_with(SetItems)) return {};
    return {ending.length + 1, ending.stack, ending.newList};
  }

  /// None unless `opcode` fetches something from the memo.
  Value recalledAt(const char* opcode) const {
    return isGet(*opcode) && memo_.has(indexOfGet(opcode)) ? memo_.get(indexOfGet(opcode)) : Value();
  }

  bool startsWithKeyOfStack(std::string_view input) const {
    const Value key = recalledAt(&input.front());
    return key.kind == Kind::String && key.payload == keyOfStack_.payload;
  }

  /// Reads the start of a dict as usual, and notes its shape if it is an event's or a block's.
  [[gnu::noinline]] void learnShape() {
    constexpr std::array kPlain{BinGet, LongBinGet,      BinInt1, BinInt2, BinInt,
                                Long1,  ShortBinUnicode, Memoize, Tuple2};
    DictShape shape;
    rest().copy(shape.bytes.data(), shape.bytes.size());
    HashMap<std::string_view, DictShape::Hole> holes;
    const std::size_t firstMemo = memo_.size();
    const std::size_t first = marks_.back();
    for (const std::uint64_t start = position(); (stack_.size() - first) % 2 != 0 || !atEndOfShape();) {
      const std::size_t at = shape.length;
      const auto opcode = static_cast<Opcode>(shape.bytes[at]);
      if (std::ranges::find(kPlain, opcode) == kPlain.end()) return;
      step();
      shape.length = position() - start;
      if (shape.length >= DictShape::kLongest) return;
      if (opcode == LongBinGet && (stack_.size() - first) % 2 == 0 &&
          document_.text(stack_[stack_.size() - 2]) != "action")
        shape.recalled.push_back({at, top()});
      if (opcode == Memoize || top().kind != Kind::Int || (stack_.size() - first) % 2 != 0) continue;
      const std::size_t offset = at + (opcode == Long1 ? 2 : 1);
      const DictShape::Hole hole{offset, shape.length - offset, opcode == Long1 || opcode == BinInt};
      if (opcode == BinGet || opcode == LongBinGet || hole.width > sizeof(std::int64_t)) return;
      holes[document_.text(stack_[stack_.size() - 2])] = hole;
    }
    std::vector items(std::from_range, std::span(stack_).subspan(first));
    items.insert(items.begin(), {keyOfStack_, Value{0, Kind::EmptyList}});
    if (const std::optional<ListedBlock> block = document_.blockOf(items)) {
      shape.like = *block;
    } else if (const auto event = document_.eventOf(items); event && event->action < Action::Oom) {
      shape.like = *event;
    } else {
      return;
    }
    const bool isBlock = std::holds_alternative<ListedBlock>(shape.like);
    shape.address = holes[isBlock ? "address" : "addr"];
    shape.size = holes["size"];
    shape.timeOrRequest = holes[isBlock ? "requested_size" : "time_us"];
    for (std::size_t index = firstMemo; index < memo_.size(); ++index)
      shape.memoized.push_back(memo_.get(index));
    shape.makeMask();
    shapes_.add(std::move(shape));
  }

  /// Whether the dict ends, or the key of its stack comes next.
  bool atEndOfShape() {
    const std::string_view next = rest(widthOfGet(LongBinGet));
    if (next.starts_with(SetItems)) return true;
    return next.size() >= widthOfGet(LongBinGet) && startsWithKeyOfStack(next);
  }

  /// Reads at one go a list that holds only frames seen before.
  bool readStackRun() {
    const StackRuns::Run* run = stackRunAt(rest());
    if (!run) return false;
    take(run->bytes.size());
    Value& list = stack_.back();
    list.payload = run->stack;
    list.kind = Kind::Stack;
    if (list.extra != 0) memo_.set(list.extra - 1, list);
    return true;
  }

  const StackRuns::Run* stackRunAt(std::string_view input) {
    const StackRuns::Run* run = runs_.predict(input);
    return run ? run : decodeStackRun(input);
  }

  [[gnu::noinline]] const StackRuns::Run* decodeStackRun(std::string_view rest) {
    std::size_t length = 0;
    while (length < rest.size() && isGet(rest[length])) length += widthOfGet(rest[length]);
    if (length == 0 || length >= rest.size() || rest[length] != Appends) return nullptr;
    const std::string_view bytes = rest.substr(0, length + 1);
    return runs_.findOrAdd(bytes, [&]() -> std::optional<StackId> {
      frames_.clear();
      for (std::size_t at = 0; at < length; at += widthOfGet(rest[at])) {
        if (frames_.emplace_back(recalledAt(&rest[at])).kind != Kind::Frame) return std::nullopt;
      }
      return document_.internStack(frames_);
    });
  }

  /// Closes the open containers around what was read.
  [[gnu::noinline]] Pickle salvage() {
    std::vector<Value> unfinished;
    // A list at the very end may have been about to get its next batch.
    if (!stack_.empty() && stack_.back().isList()) unfinished.push_back(stack_.back());
    const auto close = [&](std::size_t first) {
      fill(first, stack_[first - 1].isDict() ? &Document::setPartialItems : &Document::append);
      unfinished.push_back(stack_.back());
    };
    while (marks_.size() > 1) {
      while (endsInOnlyItem()) close(stack_.size() - 1);
      const std::size_t first = popMark();
      if (first > marks_.back() && (stack_[first - 1].isDict() || stack_[first - 1].isList())) {
        close(first);
      } else {
        // An event that lacks its stack is dropped too.
        stack_.resize(first - (first > marks_.back() && stack_[first - 1].kind == Kind::Events));
      }
    }
    return {stack_.empty() ? Value() : stack_.front(), unfinished, true};
  }

  /// Python appends an only item without a mark, as in the `device_traces` of a machine with one GPU.
  /// Among a dict's items that shows as a container in the place of a key.
  bool endsInOnlyItem() const {
    const std::size_t first = marks_.back();
    const std::size_t count = stack_.size() - first;
    return first > 0 && stack_[first - 1].isDict() && count >= 3 && stack_[stack_.size() - 2].isList() &&
           stack_.back().kind != Kind::String;
  }

  Document& document_;
  Value keyOfStack_ = document_.makeString("frames");
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_{0};
  Memo memo_;
  StackRuns runs_;
  /// Of the run that is being decoded. It is kept for its capacity.
  std::vector<Value> frames_;
  DictShapes shapes_;
};

}  // namespace

Pickle readPickle(Input& input, Document& document) {
  return Machine(input, document).run();
}

}  // namespace tidemark
