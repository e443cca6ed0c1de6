#include "core/formats/profiler/profiler_events.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>

#include "core/base/text.h"
#include "core/formats/json/json_stream.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

using simdjson::dom::array;
using simdjson::dom::object;
using Kind = ProfilerScope::Kind;
using Field = std::optional<JsonValue>;

Nanoseconds nanosecondsOf(const Field& field) {
  constexpr double kLatest = 4e15;
  double microseconds = 0;
  if (!field) return 0;
  if (field->get(microseconds)) microseconds = std::strtod(std::string(textOf(*field)).c_str(), nullptr);
  if (std::isnan(microseconds) || microseconds <= 0 || microseconds >= kLatest) return 0;
  // The two parts apart, since their product would lose the last digit.
  const auto whole = static_cast<Nanoseconds>(microseconds);
  return (1000 * whole) +
         (((static_cast<Nanoseconds>((microseconds - static_cast<double>(whole)) * 2000)) + 1) / 2);
}

/// Old traces give one thread as a number in some events and as a string in others.
std::int64_t identityOf(const Field& field) {
  if (!field) return 0;
  if (const auto number = integerOf(*field)) return *number;
  return static_cast<std::int64_t>(std::hash<std::string_view>()(textOf(*field)));
}

Bytes checkedBytes(JsonValue value, Bytes fallback) {
  const Bytes bytes = integerOf(value).value_or(fallback);
  if (bytes > limits::kBlockBytes || bytes < -limits::kBlockBytes)
    limits::refuse("bytes in a block", limits::kBlockBytes);
  return bytes;
}

void writeDimensions(JsonValue value, std::string& text) {
  array items;
  if (value.get(items)) {
    const fmt::format_int digits(integerOf(value).value_or(0));
    text.append(digits.data(), digits.size());
    return;
  }
  text += '[';
  for (const JsonValue item : items) {
    if (text.back() != '[') text += ", ";
    writeDimensions(item, text);
  }
  text += ']';
}

struct Event {
  std::string_view name;
  std::string_view category;
  Field process, thread, start, duration;
  std::optional<object> arguments;

  explicit Event(object fields) {
    for (const auto [key, value] : fields) {
      if (key == "name") {
        name = textOf(value);
      } else if (key == "cat") {
        category = textOf(value);
      } else if (key == "pid") {
        process = value;
      } else if (key == "tid") {
        thread = value;
      } else if (key == "ts") {
        start = value;
      } else if (key == "dur") {
        duration = value;
      } else if (object found; key == "args" && !value.get(found)) {
        arguments = found;
      }
    }
  }

  /// Empty for what ran on a GPU, and whatever else says nothing about who allocates.
  std::optional<Kind> kind() const {
    if (category == "python_function") return name.starts_with("nn.Module: ") ? Kind::Module : Kind::Function;
    if (category == "user_annotation") return Kind::Annotation;
    if (category != "cpu_op" && category != "Operator") return std::nullopt;
    if (name.starts_with("aten::")) return Kind::Operator;
    if (name.starts_with("autograd::engine::evaluate_function")) return Kind::BackwardNode;
    return startsWithAny(name, {"ProfilerStep#", "Optimizer."}) ? Kind::Annotation : Kind::Operator;
  }
};

class Collector {
 public:
  explicit Collector(StackTable& strings) : strings_(strings) {}

  void add(JsonValue value) {
    object fields;
    if (value.get(fields)) return;
    const Event event(fields);
    if (event.name == "[memory]" || event.name == "[OutOfMemory]") {
      if (event.arguments) addMemory(event);
    } else if (const auto kind = event.kind(); kind && event.duration) {
      addScope(event, *kind);
    }
  }

  ProfilerEvents finish() {
    for (ProfilerThread& thread : result_.threads) {
      std::ranges::stable_sort(thread.scopes, [](const ProfilerScope& a, const ProfilerScope& b) {
        return a.start != b.start ? a.start < b.start : a.end > b.end;
      });
    }
    for (auto& [key, device] : devices_) {
      std::ranges::stable_sort(device.events, {}, &ProfilerMemoryEvent::time);
      result_.devices.push_back(std::move(device));
    }
    return std::move(result_);
  }

 private:
  std::uint32_t threadOf(const Event& event) {
    limits::check(++events_, limits::kEvents, "events");
    const std::int64_t process = identityOf(event.process);
    const auto [entry, added] =
        threadIds_.try_emplace({process, identityOf(event.thread)}, result_.threads.size());
    if (added) result_.threads.push_back({.process = process});
    return entry->second;
  }

  void addMemory(const Event& event) {
    ProfilerMemoryEvent memory{
        .time = nanosecondsOf(event.start), .thread = threadOf(event), .failed = event.name != "[memory]"};
    std::int64_t type = 0;
    std::int64_t index = 0;
    for (const auto [key, value] : *event.arguments) {
      if (key == "Bytes") {
        // A failed request can be any size.
        memory.bytes =
            memory.failed ? std::max<Bytes>(integerOf(value).value_or(0), 0) : checkedBytes(value, 0);
      } else if (key == "Addr") {
        memory.address = integerOf(value).value_or(0);
      } else if (key == "Total Allocated") {
        memory.totalAllocated = checkedBytes(value, -1);
      } else if (key == "Total Reserved") {
        memory.totalReserved = checkedBytes(value, -1);
      } else if (key == "Device Type") {
        type = integerOf(value).value_or(0);
      } else if (key == "Device Id") {
        index = std::max<std::int64_t>(integerOf(value).value_or(0), 0);
      }
    }
    if (memory.bytes == 0 && !memory.failed) return;
    const std::int64_t process = result_.threads[memory.thread].process;
    ProfilerDevice& device = devices_[{type == 0, type == 0 ? 0 : index, type, process}];
    if (device.events.empty()) {
      limits::check(std::max<std::uint64_t>(index, devices_.size()), limits::kDevices, "devices");
      device = {process, type == 0, type == 0 ? 0 : static_cast<int>(index)};
    }
    device.events.push_back(memory);
  }

  void addScope(const Event& event, Kind kind) {
    ProfilerThread& thread = result_.threads[threadOf(event)];
    const Nanoseconds start = nanosecondsOf(event.start);
    ProfilerScope& scope =
        thread.scopes.emplace_back(ProfilerScope{.start = start,
                                                 .end = start + nanosecondsOf(event.duration),
                                                 .name = strings_.intern(event.name),
                                                 .kind = kind});
    if (kind >= Kind::Function) {
      thread.hasPython = true;
    } else if (event.arguments) {
      readOperator(*event.arguments, scope);
    }
  }

  void readOperator(object arguments, ProfilerScope& scope) {
    Field dimensions;
    Field types;
    bool backward = false;
    for (const auto [key, value] : arguments) {
      if (key == "Input Dims") {
        dimensions = value;
      } else if (key == "Input type") {
        types = value;
      } else if (key == "Sequence number") {
        scope.sequence = static_cast<std::int32_t>(integerOf(value).value_or(-1) % INT32_MAX);
      } else if (key == "Fwd thread id") {
        backward = integerOf(value).value_or(0) != 0;
      } else if (key == "Call stack") {
        scope.callStack = strings_.intern(textOf(value));
      }
    }
    if (backward && scope.kind == Kind::Operator) scope.sequence = -1;
    if (dimensions) scope.shapes = describeInputs(*dimensions, types);
  }

  /// "float[8, 512], long int[8]". Scalars and missing arguments have no shape, and are left out.
  StringId describeInputs(JsonValue dimensions, const Field& types) {
    constexpr std::size_t kEnough = 1000;  // an optimizer's operators take every parameter
    array inputs;
    if (dimensions.get(inputs)) return kEmptyString;
    types_.clear();
    if (array names; types && !types->get(names)) {
      for (const JsonValue name : names) types_.push_back(textOf(name));
    }
    text_.clear();
    std::size_t index = 0;
    for (const JsonValue input : inputs) {
      std::string_view type = index < types_.size() ? types_[index] : "";
      ++index;
      if (array shape; input.get(shape) || shape.begin() == shape.end()) continue;
      if (type.starts_with("c10::")) type.remove_prefix(5);
      text_.append(text_.empty() ? "" : ", ").append(type);
      writeDimensions(input, text_);
    }
    if (text_.size() > kEnough) text_.replace(kEnough, std::string::npos, "...");
    return strings_.intern(text_);
  }

  StackTable& strings_;
  ProfilerEvents result_;
  HashMap<std::pair<std::int64_t, std::int64_t>, std::uint32_t> threadIds_;
  std::map<std::tuple<bool, std::int64_t, std::int64_t, std::int64_t>, ProfilerDevice> devices_;
  std::size_t events_ = 0;
  std::vector<std::string_view> types_;
  std::string text_;
};

}  // namespace

ProfilerEvents readProfilerEvents(JsonStream& json, StackTable& strings) {
  Collector collector(strings);
  json.forEachElement([&](JsonValue event) { collector.add(event); });
  return collector.finish();
}

}  // namespace tidemark
