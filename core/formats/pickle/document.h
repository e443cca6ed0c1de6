#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "core/base/errors.h"
#include "core/base/large_vector.h"
#include "core/model/limits.h"
#include "core/model/trace.h"

namespace tidemark {

/// A value of a pickle. Dicts and lists that spell a frame, a stack, a block or an event shrink to an id as
/// soon as they are complete, so a snapshot never exists as a tree of objects.
struct Value {
  enum class Kind : std::uint8_t {
    None,
    Bool,
    Int,
    Float,
    // From here on `payload` is a small id.
    String,
    EmptyList,
    EmptyDict,
    List,
    Dict,
    Frame,
    Stack,
    Events,
    Pool,
    /// One of a segment's blocks.
    Block,
    /// The class `dict` or one like it.
    DictType,
  };

  std::int64_t payload = 0;
  Kind kind = Kind::None;
  /// Free for whoever holds the value. Within a list, the number of consecutive events or blocks.
  std::uint32_t extra = 0;

  std::uint32_t id() const { return static_cast<std::uint32_t>(payload); }
  /// `fallback` if it is no number.
  std::int64_t integer(std::int64_t fallback = 0) const {
    if (kind == Kind::Int || kind == Kind::Bool) [[likely]]
      return payload;
    const auto real = std::bit_cast<double>(payload);
    return kind == Kind::Float && std::abs(real) < 0x1p63 ? static_cast<std::int64_t>(real) : fallback;
  }
  bool isList() const { return kind == Kind::EmptyList || kind == Kind::List || kind == Kind::Stack; }
  bool isDict() const { return kind == Kind::EmptyDict || kind == Kind::Dict; }
};

/// A block as PyTorch lists it from 2.1 on.
struct ListedBlock {
  enum class State : std::uint8_t { Free, Allocated, AwaitsStreams };

  static State stateNamed(std::string_view name) {
    if (!name.starts_with("active")) return State::Free;
    return name == "active_allocated" ? State::Allocated : State::AwaitsStreams;
  }

  Address address = 0;
  Bytes size = 0;
  Bytes requested = 0;
  StackId stack = kEmptyStack;
  State state = State::Free;
};

/// Owns the containers and events that Values refer to.
class Document {
 public:
  explicit Document(Tables& tables);

  Value makeString(std::string_view text);
  void append(Value& list, std::span<const Value> items);
  /// `items` alternate keys and values.
  void setItems(Value& dict, std::span<const Value> items);
  /// As setItems(), for a dict that the input ended in; it never becomes an event or a frame.
  void setPartialItems(Value& dict, std::span<const Value> items);
  /// Empty unless the keys and values spell an event.
  std::optional<TraceEvent> eventOf(std::span<const Value> items);
  /// Makes `dict` that event. setItems() can still give it a stack and a context.
  TraceEvent& addEvent(Value& dict, const TraceEvent& event) {
    limits::check(events.size(), limits::kEvents, "events");
    dict.payload = std::ssize(events);
    dict.kind = Value::Kind::Events;
    return events.emplace_back(event);
  }

  /// Empty unless they spell a block.
  std::optional<ListedBlock> blockOf(std::span<const Value> items);
  ListedBlock& addBlock(Value& dict, const ListedBlock& block) {
    limits::check(blocks.size(), limits::kObjects, "lists and dicts");
    dict.payload = std::ssize(blocks);
    dict.kind = Value::Kind::Block;
    return appendToLarge(blocks, block);
  }

  /// The items of a list, or the alternating keys and values of a dict; empty for any other value.
  std::span<const Value> items(const Value& container) const;
  /// None if `dict` is no dict or lacks the key.
  Value get(const Value& dict, std::string_view key) const;
  /// Empty unless `value` is a string.
  std::string_view text(const Value& value) const;

  /// Throws unless it is a plausible number of bytes.
  static Bytes size(const Value& value) {
    const Bytes bytes = value.integer(value.kind == Value::Kind::None ? 0 : -1);
    if (bytes < 0) throw InputError("it has a size that is negative or not a number");
    limits::check(bytes, limits::kBlockBytes, "bytes in a block");
    return bytes;
  }
  static Microseconds time(std::int64_t stated) { return std::clamp(stated, Microseconds{0}, limits::kTime); }
  StackId stack(const Value& frames);
  StackId internStack(std::span<const Value> frames);
  PoolId pool(const Value& value) const;

  /// The events in each of `lists`. They may be moved out, unless `keepsEvents`.
  std::vector<std::vector<TraceEvent>> takeEvents(std::span<const Value> lists);

  Tables& tables;
  std::vector<TraceEvent> events;
  std::vector<ListedBlock> blocks;
  bool keepsEvents = false;

 private:
  std::vector<Value>& storage(Value& container, Value::Kind kind);
  void completeEvent(TraceEvent& event, std::span<const Value> items);
  void readContextItem(const Value& key, const Value& value, Context& context);
  bool reduceToFrame(Value& dict, std::span<const Value> items);
  StringId joinLines(const Value& list);
  StringId stringId(const Value& value) const;

  std::vector<std::vector<Value>> containers_;
  std::vector<PoolId> pools_;
  HashMap<PoolId, std::uint32_t> poolIds_;
  StringId firstWord_;
  StringId lastString_ = kEmptyString;
  std::string_view lastText_;
  std::size_t itemCount_ = 0;
};

}  // namespace tidemark
