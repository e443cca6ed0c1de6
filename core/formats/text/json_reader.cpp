#include "core/formats/text/json_reader.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/json/json_stream.h"
#include "core/formats/pickle/snapshot_reader.h"
#include "core/formats/profiler/profiler_reader.h"
#include "core/formats/profiler/timeline_reader.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

using Kind = Value::Kind;

/// Turns a snapshot saved as JSON into what its pickle would have given.
class JsonSnapshot {
 public:
  explicit JsonSnapshot(JsonStream& json) : json_(json), document_(trace_.tables) {}

  bool empty() const { return members_.empty(); }

  void readMember(const std::string& key) {
    if (!seen_.insert(key).second) throw InputError("its JSON has the key '" + key + "' twice");
    Value value;
    if (json_.accept('[')) {
      value = key == "device_traces" ? readLists() : readList();
    } else if (const auto whole = json_.value(JsonParent::Object)) {
      value = convert(*whole);
    }
    members_.insert(members_.end(), {document_.makeString(key), value});
  }

  Value readList() {
    Value list{0, Kind::EmptyList};
    json_.forEachElement([&](JsonValue element) {
      const Value item = convert(element);
      document_.append(list, {&item, 1});
    });
    return noteIfCut(list);
  }

  Value root() {
    Value dict{0, Kind::EmptyDict};
    document_.setPartialItems(dict, members_);
    return dict;
  }

  Trace finish(Value root) {
    json_.refuseIfDamaged();
    readSnapshot({root, unfinished_, json_.cutShort}, json_.input, document_, trace_);
    return std::move(trace_);
  }

 private:
  Value readLists() {
    Value lists{0, Kind::EmptyList};
    for (std::size_t count = 0; json_.accept('['); json_.accept(',')) {
      limits::check(++count, limits::kDevices, "devices");
      const Value list = readList();
      document_.append(lists, {&list, 1});
    }
    if (!json_.accept(']') && json_.next() != 0)
      throw InputError("'device_traces' does not hold a list of events for each device");
    return lists;
  }

  Value noteIfCut(Value list) {
    if (json_.cutShort) unfinished_.push_back(list);
    return list;
  }

  Value convert(JsonValue value) {
    using Type = simdjson::dom::element_type;
    const std::size_t first = items_.size();
    Value result;
    switch (value.type()) {
      case Type::STRING: return document_.makeString(textOf(value));
      case Type::BOOL: return {value.get_bool().value_unsafe(), Kind::Bool};
      case Type::DOUBLE: return {std::bit_cast<std::int64_t>(value.get_double().value_unsafe()), Kind::Float};
      case Type::INT64:
      case Type::UINT64: return {*integerOf(value), Kind::Int};
      case Type::ARRAY:
        for (const JsonValue item : simdjson::dom::array(value)) items_.push_back(convert(item));
        result.kind = Kind::EmptyList;
        document_.append(result, std::span(items_).subspan(first));
        break;
      case Type::OBJECT:
        for (const auto [key, item] : simdjson::dom::object(value)) {
          items_.push_back(document_.makeString(key));
          items_.push_back(convert(item));
        }
        result.kind = Kind::EmptyDict;
        document_.setItems(result, std::span(items_).subspan(first));
        break;
      default: break;
    }
    items_.resize(first);
    return result;
  }

  JsonStream& json_;
  Trace trace_;
  Document document_;
  std::vector<Value> members_;
  HashSet<std::string> seen_;
  std::vector<Value> unfinished_;
  std::vector<Value> items_;  // of the containers being converted, outermost first
};

Trace readArray(JsonStream& json) {
  if (json.next() != '{') return readMemoryTimeline(json);
  // A trace may be the bare array of events, and PyTorch 1.13's snapshot is the bare array of segments.
  const std::string_view start = json.input.peek(4096).substr(0, 4096);
  if (!containsAny(start, {"\"total_size\"", "\"active_size\""})) return readProfilerTrace(json);
  JsonSnapshot snapshot(json);
  return snapshot.finish(snapshot.readList());
}

}  // namespace

std::optional<Trace> readJson(Input& input) {
  JsonStream json(input);
  if (json.accept('[')) return readArray(json);
  json.accept('{');
  JsonSnapshot snapshot(json);
  while (const std::optional<std::string> key = json.key()) {
    if (*key == "traceEvents" && json.accept('[')) return readProfilerTrace(json);
    if (isOneOf(*key, {"segments", "device_traces", "host_segments", "host_traces", "external_annotations",
                       "allocator_settings"})) {
      snapshot.readMember(*key);
    } else {
      json.value(JsonParent::Object);
    }
  }
  if (!snapshot.empty() && !json.cutShort && json.next() == '{') refuseSeveralRecordings();
  if (!snapshot.empty()) return snapshot.finish(snapshot.root());
  if (json.cutShort) throw InputError("the file is cut short before its first segment or event");
  // What the profiler puts before the events can be as invalid as they are.
  if (json.skipped > 0 && input.skipPast("\"traceEvents\"") && json.accept(':') && json.accept('[')) {
    json.skipped = 0;
    return readProfilerTrace(json);
  }
  json.refuseIfDamaged();
  return std::nullopt;
}

Trace readTraceEvents(Input& input) {
  JsonStream json(input);
  return readProfilerTrace(json);
}

}  // namespace tidemark
