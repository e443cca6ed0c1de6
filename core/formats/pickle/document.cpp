#include "core/formats/pickle/document.h"

#include <array>
#include <ranges>

#include "core/base/errors.h"
#include "core/formats/profiler/profiler_stacks.h"
#include "core/formats/profiler/timeline_reader.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

using Kind = Value::Kind;

// Interned first and in this order, so that a string's id says which word it is.
// clang-format off
enum class Word : std::uint8_t {
  Alloc, FreeRequested, FreeCompleted, SegmentAlloc, SegmentFree, SegmentMap, SegmentUnmap, Oom, Annotate,
  Action, Addr, Size, Stream, TimeUs, Frames, CompileContext, UserMetadata, PoolId, DeviceFree, ForwardFrames,
  Category,
  Filename, Name, Line, FxNodeName, FxOriginalTrace, NotApplicable, Segments,
  Address, RequestedSize, State, Unknown,
};
constexpr std::array<std::string_view, static_cast<std::size_t>(Word::Unknown)> kWords{
  "alloc", "free_requested", "free_completed", "segment_alloc", "segment_free", "segment_map", "segment_unmap",
  "oom", "annotate",
  "action", "addr", "size", "stream", "time_us", "frames", "compile_context", "user_metadata", "pool_id",
  "device_free", "forward_frames", "category",
  "filename", "name", "line", "fx_node_name", "fx_original_trace", "N/A", "segments",
  "address", "requested_size", "state",
};
// clang-format on
static_assert(static_cast<int>(Word::Annotate) == static_cast<int>(Action::Annotate));

Word wordOf(const Value& value, StringId firstWord) {
  const std::uint32_t index = value.id() - firstWord;
  return value.kind == Kind::String && index < kWords.size() ? static_cast<Word>(index) : Word::Unknown;
}

bool allFrames(std::span<const Value> items) {
  return std::ranges::all_of(items, [](const Value& item) { return item.kind == Kind::Frame; });
}

}  // namespace

Document::Document(Tables& tables) : tables(tables), firstWord_(tables.stacks.stringCount()) {
  for (const std::string_view word : kWords) tables.stacks.intern(word);
}

Value Document::makeString(std::string_view text) {
  // Python writes "N/A" anew for every event.
  if (text != lastText_) {
    lastString_ = tables.stacks.intern(text);
    lastText_ = tables.stacks.text(lastString_);
  }
  return {lastString_, Kind::String};
}

std::vector<Value>& Document::storage(Value& container, Kind kind) {
  if (container.kind != kind) {
    limits::check(containers_.size(), limits::kObjects, "lists and dicts");
    container.kind = kind;
    container.payload = std::ssize(containers_);
    containers_.emplace_back();
  }
  return containers_[container.id()];
}

void Document::append(Value& list, std::span<const Value> items) {
  if (items.empty()) return;
  if (list.kind == Kind::EmptyList && allFrames(items)) {
    list.payload = internStack(items);
    list.kind = Kind::Stack;
    return;
  }
  if (list.kind == Kind::EmptyList && items.size() == 2 && items[0].kind == Kind::Int &&
      items[1].kind == Kind::Int) {
    const PoolId pool(items[0].payload, items[1].payload);
    const auto [entry, added] = poolIds_.try_emplace(pool, pools_.size());
    if (added) pools_.push_back(pool);
    limits::check(pools_.size(), limits::kObjects, "pairs of numbers");
    list.payload = entry->second;
    list.kind = Kind::Pool;
    return;
  }
  // Python fills lists in batches, so what looked complete may go on.
  std::vector<Value> earlier;
  if (list.kind == Kind::Stack) {
    for (const FrameId frame : tables.stacks.frames(StackId(list.id())))
      earlier.push_back({frame, Kind::Frame});
  } else if (list.kind == Kind::Pool) {
    const auto [first, second] = pools_[list.id()];
    earlier = {{static_cast<std::int64_t>(first), Kind::Int}, {static_cast<std::int64_t>(second), Kind::Int}};
  } else if (!list.isList()) {
    throw InputError("the pickle is damaged: it appends to something that is not a list");
  }
  std::vector<Value>& stored = storage(list, Kind::List);
  const std::size_t before = stored.size();
  stored.insert(stored.end(), earlier.begin(), earlier.end());
  for (const Value& item : items) {
    const bool formsRuns = item.kind == Kind::Events || item.kind == Kind::Block;
    if (formsRuns && !stored.empty() && stored.back().kind == item.kind &&
        stored.back().payload + stored.back().extra == item.payload) {
      ++stored.back().extra;
    } else {
      stored.push_back({item.payload, item.kind, 1});
    }
  }
  limits::check(itemCount_ += stored.size() - before, limits::kObjects, "items in lists and dicts");
}

void Document::setItems(Value& dict, std::span<const Value> items) {
  if (items.size() % 2 != 0) throw InputError("the pickle is damaged: a dict has a key without a value");
  if (dict.kind == Kind::Events) return completeEvent(events[dict.id()], items);
  if (dict.kind == Kind::EmptyDict) {
    if (const std::optional<ListedBlock> block = blockOf(items)) {
      addBlock(dict, *block);
    } else if (const std::optional<TraceEvent> event = eventOf(items)) {
      addEvent(dict, *event);
    }
    if (dict.kind != Kind::EmptyDict || reduceToFrame(dict, items)) return;
  }
  setPartialItems(dict, items);
}

void Document::setPartialItems(Value& dict, std::span<const Value> items) {
  if (!dict.isDict())
    throw InputError("the pickle is damaged: it sets a key on something that is not a dict");
  limits::check(itemCount_ += items.size(), limits::kObjects, "items in lists and dicts");
  std::vector<Value>& stored = storage(dict, Kind::Dict);
  stored.insert(stored.end(), items.begin(), items.end() - (std::ssize(items) % 2));
}

void Document::readContextItem(const Value& key, const Value& value, Context& context) {
  switch (wordOf(key, firstWord_)) {
    case Word::Stream: context.stream = value.integer(); break;
    case Word::CompileContext:
      if (wordOf(value, firstWord_) != Word::NotApplicable) context.compileContext = stringId(value);
      break;
    case Word::UserMetadata: context.metadata = stringId(value); break;
    case Word::PoolId: context.pool = pool(value); break;
    case Word::Category: context.category = profilerCategory(text(value)); break;
    case Word::ForwardFrames: context.forwardFrames = joinLines(value); break;
    default: break;
  }
}

std::optional<TraceEvent> Document::eventOf(std::span<const Value> items) {
  TraceEvent event;
  Context context;
  const Value* action = nullptr;
  const Value none;
  const Value* bytes = &none;
  Address driverFree = kUnknownDriverFree;
  for (std::size_t i = 0; i < items.size(); i += 2) {
    const Value& value = items[i + 1];
    switch (wordOf(items[i], firstWord_)) {
      case Word::Action: action = &value; break;
      case Word::Addr: event.address = value.integer(); break;
      case Word::Size: bytes = &value; break;
      case Word::TimeUs: event.time = time(value.integer()); break;
      case Word::Frames: event.stack = stack(value); break;
      case Word::DeviceFree: driverFree = value.integer(-1); break;
      case Word::Segments: return std::nullopt;
      default: readContextItem(items[i], value, context);
    }
  }
  if (!action || action->kind != Kind::String) return std::nullopt;
  const Word word = wordOf(*action, firstWord_);
  event.action = word <= Word::Annotate ? static_cast<Action>(word) : Action::Other;
  if (event.action == Action::Oom) {
    event.address = driverFree;
    event.size = std::max<Bytes>(bytes->integer(), 0);  // a failed request can be any size
  } else if (event.action < Action::Oom) {
    event.size = size(*bytes);
  }
  event.context = tables.intern(context);
  return event;
}

void Document::completeEvent(TraceEvent& event, std::span<const Value> items) {
  for (std::size_t i = 0; i < items.size(); i += 2) {
    const Value& value = items[i + 1];
    switch (wordOf(items[i], firstWord_)) {
      case Word::Frames: event.stack = stack(value); break;
      case Word::Addr: event.address = value.integer(); break;
      case Word::Size: event.size = size(value); break;
      case Word::TimeUs: event.time = time(value.integer()); break;
      default: {
        Context context = tables.contexts[event.context];
        readContextItem(items[i], value, context);
        event.context = tables.intern(context);
      }
    }
  }
}

bool Document::reduceToFrame(Value& dict, std::span<const Value> items) {
  Frame frame;
  bool hasFile = false;
  std::string origin;
  for (std::size_t i = 0; i < items.size(); i += 2) {
    const Value& value = items[i + 1];
    switch (wordOf(items[i], firstWord_)) {
      case Word::Filename:
        frame.file = stringId(value);
        hasFile = true;
        break;
      case Word::Name: frame.function = stringId(value); break;
      case Word::Line: frame.line = std::clamp<std::int64_t>(value.integer(), 0, INT32_MAX); break;
      case Word::FxNodeName:
      case Word::FxOriginalTrace: origin.append(origin.empty() ? "" : "\n").append(text(value)); break;
      case Word::Segments: return false;
      default: break;
    }
    limits::check(origin.size(), limits::kStringBytes, "bytes in a string");
  }
  if (!hasFile) return false;
  frame.origin = tables.stacks.intern(origin);
  // profile_plot puts all of "model.py(12): forward" in the name.
  const bool fromProfiler = frame.line == 0 && tables.stacks.text(frame.file) == "none";
  dict.payload = fromProfiler ? internProfilerFrame(tables.stacks, tables.stacks.text(frame.function))
                              : tables.stacks.intern(frame);
  dict.kind = Kind::Frame;
  return true;
}

std::optional<ListedBlock> Document::blockOf(std::span<const Value> items) {
  constexpr std::array kKeys{Word::Address, Word::Size, Word::RequestedSize, Word::State, Word::Frames};
  if (items.size() != 2 * kKeys.size()) return std::nullopt;
  std::array<const Value*, kKeys.size()> values{};
  for (std::size_t i = 0; i < items.size(); i += 2) {
    const auto* key = std::ranges::find(kKeys, wordOf(items[i], firstWord_));
    if (key == kKeys.end() || std::exchange(values[key - kKeys.begin()], &items[i + 1])) return std::nullopt;
  }
  const auto& [address, bytes, requested, state, frames] = values;
  if (address->kind != Kind::Int || requested->kind != Kind::Int) return std::nullopt;
  const ListedBlock::State named = ListedBlock::stateNamed(text(*state));
  // PyTorch leaves any number in the request of a free block.
  return ListedBlock{static_cast<Address>(address->payload), size(*bytes),
                     named == ListedBlock::State::Free ? 0 : size(*requested), stack(*frames), named};
}

StackId Document::internStack(std::span<const Value> frames) {
  limits::check(frames.size(), limits::kStackDepth, "frames in a stack");
  StackId stack = kEmptyStack;
  for (const Value& frame : frames | std::views::reverse) {
    if (frame.kind == Kind::Frame) stack = tables.stacks.push(stack, FrameId(frame.id()));
  }
  return stack;
}

StringId Document::joinLines(const Value& list) {
  std::string joined(text(list));
  for (const Value& line : items(list)) {
    joined.append(text(line));
    if (!joined.ends_with('\n')) joined += '\n';
    limits::check(joined.size(), limits::kStringBytes, "bytes in a string");
  }
  return tables.stacks.intern(joined);
}

StringId Document::stringId(const Value& value) const {
  return value.kind == Kind::String ? value.id() : kEmptyString;
}

std::span<const Value> Document::items(const Value& container) const {
  if (container.kind != Kind::List && container.kind != Kind::Dict) return {};
  return containers_[container.id()];
}

Value Document::get(const Value& dict, std::string_view key) const {
  if (dict.kind != Kind::Dict) return {};
  const std::span<const Value> pairs = items(dict);
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (text(pairs[i]) == key) return pairs[i + 1];
  }
  return {};
}

std::string_view Document::text(const Value& value) const {
  return tables.stacks.text(stringId(value));
}

StackId Document::stack(const Value& frames) {
  if (frames.kind == Kind::Stack) return StackId(frames.id());
  return frames.kind == Kind::List ? internStack(items(frames)) : kEmptyStack;
}

PoolId Document::pool(const Value& value) const {
  return value.kind == Kind::Pool ? pools_[value.id()] : PoolId();
}

std::vector<std::vector<TraceEvent>> Document::takeEvents(std::span<const Value> lists) {
  std::vector<std::vector<TraceEvent>> taken(lists.size());
  std::vector<std::pair<std::size_t, Value>> runs;
  std::size_t total = 0;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (lists[i].kind != Kind::List) continue;
    for (const Value& run : items(lists[i])) {
      if (run.kind != Kind::Events) continue;
      limits::check(total += run.extra, limits::kEvents, "events");
      runs.emplace_back(i, run);
    }
  }
  // The usual file has one trace, which need not be copied.
  if (runs.size() == 1 && total == events.size() && !keepsEvents) {
    taken[runs[0].first].swap(events);
    return taken;
  }
  for (const auto& [list, run] : runs) {
    const auto first = events.begin() + run.payload;
    taken[list].insert(taken[list].end(), first, first + run.extra);
  }
  return taken;
}

}  // namespace tidemark
