#include "core/formats/pickle/snapshot_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <map>

#include "core/base/errors.h"
#include "core/base/large_vector.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

using Kind = Value::Kind;
constexpr int kHostIndex = -1;

class SnapshotReader {
 public:
  SnapshotReader(const Pickle& pickle, Document& document, Trace& trace)
      : trace_(trace), document_(document), pickle_(pickle) {}

  void read() {
    const Value root = pickle_.root;
    // PyTorch 1.13 wrote the bare list of segments.
    const Value segments = root.isList() ? root : get(root, "segments");
    const Value traces = get(root, "device_traces");
    const auto isSegment = [&](const Value& item) { return get(item, "total_size").kind != Kind::None; };
    if (root.isList() ? !std::ranges::any_of(items(root), isSegment)
                      : !segments.isList() && !traces.isList()) {
      refuse();
    }
    readEvents(traces, get(root, "host_traces"));
    readSegments(segments, traces, false);
    readSegments(get(root, "host_segments"), get(root, "host_traces"), true);
    readAnnotations(get(root, "external_annotations"));
    readSettings(get(root, "allocator_settings"));
    if (pickle_.cutShort && devices_.empty()) refuse();
    readExportedKeys(root);
    markProfilePlot(segments, traces);
    for (auto& [index, device] : devices_) {
      if (index != kHostIndex) trace_.devices.push_back(std::move(device));
    }
    if (devices_.contains(kHostIndex)) trace_.devices.push_back(std::move(devices_[kHostIndex]));
  }

 private:
  Value get(const Value& dict, std::string_view key) const { return document_.get(dict, key); }

  std::span<const Value> items(const Value& container) {
    const std::span<const Value> found = document_.items(container);
    countVisits(found.size());
    return found;
  }

  /// A pickle can name one long list many times over, at two bytes a time.
  void countVisits(std::size_t count) {
    limits::check(itemsVisited_ += count, limits::kObjects, "items in lists and dicts");
  }

  std::int64_t integer(const Value& dict, std::string_view key, std::int64_t fallback = 0) const {
    return get(dict, key).integer(fallback);
  }

  bool unfinished(const Value& container) const {
    return std::ranges::any_of(pickle_.unfinished, [&](const Value& open) {
      return open.kind == container.kind && open.payload == container.payload;
    });
  }

  [[noreturn]] void refuse() {
    if (pickle_.cutShort) throw InputError("the file is cut short before its first segment or event");
    std::vector<std::string> keys;
    const auto pairs = pickle_.root.isDict() ? items(pickle_.root) : std::span<const Value>();
    for (std::size_t i = 0; i < pairs.size() && keys.size() < 5; i += 2) {
      keys.push_back(fmt::format("'{:.40}'", document_.text(pairs[i])));
    }
    throw InputError(
        fmt::format("it is a pickle, but not a memory snapshot: it has no 'segments' or 'device_traces'{}",
                    keys.empty() ? "" : fmt::format(" (its keys start with {})", fmt::join(keys, ", "))));
  }

  DeviceTrace& device(std::int64_t index) {
    if (index != kHostIndex) limits::check(index, limits::kDevices, "devices");
    DeviceTrace& device = devices_[static_cast<int>(index)];
    device.kind = index == kHostIndex ? DeviceKind::Host : DeviceKind::Accelerator;
    device.index = std::max(static_cast<int>(index), 0);
    return device;
  }

  void readEvents(const Value& deviceTraces, const Value& hostTrace) {
    std::vector<Value> lists{hostTrace};
    for (const Value& list : items(deviceTraces)) {
      if (list.kind == Kind::Events)
        throw InputError("'device_traces' holds events, not a list of them for each device");
      lists.push_back(list);
    }
    limits::check(lists.size(), limits::kDevices, "devices");
    auto events = document_.takeEvents(lists);
    for (int i = 0; i < std::ssize(lists); ++i) {
      if (events[i].empty()) continue;
      device(i + kHostIndex).events = std::move(events[i]);
      if (unfinished(lists[i])) cutDevice_ = i + kHostIndex;
    }
  }

  void readSegments(const Value& segments, const Value& traces, bool host) {
    if (!segments.isList()) return;
    const bool partial = unfinished(segments);
    for (const Value& entry : items(segments)) {
      if (entry.kind != Kind::Dict || unfinished(entry)) continue;
      const std::int64_t index = host ? kHostIndex : integer(entry, "device");
      DeviceTrace& owner = device(index);
      // The state is that after the last event, so it says nothing about a trace that stops sooner.
      if (index == cutDevice_ || (partial && !owner.events.empty())) continue;
      if (!owner.finalState) {
        // In the usual file, the one device with events has all the blocks.
        reserveLarge(owner.finalState.emplace().blocks,
                     std::min(owner.events.size(), document_.blocks.size()));
      }
      owner.finalStateIsPartial = partial;
      readSegment(entry, *owner.finalState);
    }
    if (partial || !traces.isList()) return;
    // A device without segments has given everything back, unless the list was emptied afterwards.
    for (auto& [index, owner] : devices_) {
      const bool gaveBack = std::ranges::any_of(owner.events, [](const TraceEvent& event) {
        return event.action == Action::SegmentFree || event.action == Action::SegmentUnmap;
      });
      if ((index == kHostIndex) == host && index != cutDevice_ && !owner.finalState && gaveBack) {
        owner.finalState.emplace();
      }
    }
  }

  void readSegment(const Value& entry, DeviceState& state) {
    Context context;
    context.stream = integer(entry, "stream");
    context.pool = document_.pool(get(entry, "segment_pool_id"));
    const Segment segment{.address = static_cast<Address>(integer(entry, "address")),
                          .size = Document::size(get(entry, "total_size")),
                          .context = document_.tables.intern(context),
                          .expandable = integer(entry, "is_expandable") != 0};
    limits::check(reservedInAll_ += segment.size, limits::kTotalBytes, "bytes allocated in all");
    state.segments.push_back(segment);
    Address next = segment.address;  // blocks tile their segment, and old files give them no address
    const auto add = [&](const ListedBlock& listed) {
      next = listed.address + listed.size;
      if (listed.state == ListedBlock::State::Free) return;
      state.blocks.push_back({.address = listed.address,
                              .requested = listed.requested,
                              .size = listed.size,
                              .released = listed.state == ListedBlock::State::Allocated ? kNever : 0,
                              .stack = listed.stack,
                              .context = segment.context});
    };
    for (const Value& item : items(get(entry, "blocks"))) {
      if (item.kind != Kind::Block) {
        add(readUnusualBlock(item, next));
        continue;
      }
      countVisits(item.extra - 1);
      std::ranges::for_each(std::span(document_.blocks).subspan(item.id(), item.extra), add);
    }
  }

  ListedBlock readUnusualBlock(const Value& item, Address next) {
    ListedBlock block{
        .address = static_cast<Address>(integer(item, "address", static_cast<std::int64_t>(next))),
        .size = Document::size(get(item, "size"))};
    block.state = ListedBlock::stateNamed(document_.text(get(item, "state")));
    if (block.state == ListedBlock::State::Free) return block;
    // Before 2.1 the stack, and before 2.0 the request, are in the newest entry of `history`.
    const auto history = items(get(item, "history"));
    const Value& origin = history.empty() ? item : history.front();
    Value requested = get(item, "requested_size");
    if (requested.kind == Kind::None) requested = get(origin, "real_size");
    block.requested = requested.kind == Kind::None ? block.size : Document::size(requested);
    block.stack = document_.stack(get(origin, "frames"));
    return block;
  }

  void markCpu(std::int64_t index) {
    if (index < 0 || index >= std::int64_t{limits::kDevices} || !devices_.contains(index)) return;
    devices_[index].kind = DeviceKind::Cpu;
    devices_[index].index = 0;
  }

  /// What `tidemark export` adds, so that a snapshot claims no more than the recording it was made from.
  void readExportedKeys(const Value& root) {
    markCpu(integer(root, "cpu_device", limits::kDevices));
    trace_.seesTeardown = integer(root, "sees_teardown") != 0;
    if (integer(root, "incomplete") != 0) {
      trace_.notes.add(Loss::Events,
                       "This was exported from a recording that lacks events, so peaks may be wrong.");
    }
    if (integer(root, "lacks_start") != 0) trace_.notes.add(Loss::Start);
    if (integer(root, "lacks_device") != 0)
      trace_.notes.add(Loss::Device,
                       "This was exported from a recording that lacks a device that was in use.");
    const std::span<const Value> lacks = items(get(root, kSnapshotExportKey));
    for (auto& [index, owner] : devices_) {
      if (index < 0 || index >= std::ssize(lacks)) continue;
      for (const Value& lacked : items(lacks[index])) {
        for (const auto& [name, part] : kOptionalParts) owner.atMost.*part &= document_.text(lacked) != name;
      }
    }
  }

  /// `profile_plot` dresses a profiler's events as a snapshot, with one made-up segment for each device.
  void markProfilePlot(const Value& segments, const Value& traces) {
    const auto isReal = [&](const Value& segment) { return get(segment, "segment_type").kind != Kind::None; };
    const auto hasCategory = [](const Context& context) { return context.category.has_value(); };
    if (std::ranges::none_of(document_.tables.contexts, hasCategory) ||
        std::ranges::any_of(items(segments), isReal))
      return;
    markCpu(std::ssize(items(traces)) - 1);
    for (auto& [index, owner] : devices_) {
      const bool exact = owner.kind == DeviceKind::Cpu;
      owner.atMost = {.requested = exact, .active = exact};
    }
  }

  void readAnnotations(const Value& list) {
    std::map<std::int64_t, std::vector<Annotation>> byDevice;
    for (const Value& entry : items(list)) {
      const Value name = get(entry, "name");
      if (name.kind != Kind::String || unfinished(entry)) continue;
      const Microseconds time = Document::time(integer(entry, "time_us"));
      byDevice[integer(entry, "device")].push_back(
          {name.id(), time, document_.text(get(entry, "stage")) != "END"});
    }
    if (byDevice.empty()) return;
    // An annotation names the thread's current device, but a step is a step on every device.
    const auto& most =
        std::ranges::max_element(byDevice, {}, [](auto& entry) { return entry.second.size(); })->second;
    for (auto& [index, owner] : devices_) {
      if (!owner.events.empty()) owner.annotations = byDevice.contains(index) ? byDevice[index] : most;
    }
  }

  void readSettings(const Value& dict) {
    if (dict.kind != Kind::Dict || unfinished(dict)) return;
    AllocatorSettings& settings = trace_.settings;
    if (const Bytes size = integer(dict, "max_split_size"); size > 0) settings.maxSplitSize = size;
    const Value divisions = get(dict, "roundup_power2_divisions");
    settings.recorded = divisions.kind == Kind::Dict;
    for (std::size_t i = 0; i < settings.rounding.divisions.size(); ++i) {
      const std::int64_t parts = integer(divisions, std::to_string(1 << i));
      settings.rounding.divisions[i] = static_cast<int>(std::clamp<std::int64_t>(parts, 0, 1 << 20));
    }
    const auto pairs = items(dict);
    for (std::size_t i = 0; i < pairs.size() && settings.shown.size() < 100; i += 2) {
      settings.shown.emplace_back(document_.text(pairs[i]), describe(pairs[i + 1], true));
    }
    std::ranges::sort(settings.shown);
  }

  std::string describe(const Value& value, bool outermost) {
    switch (value.kind) {
      case Kind::Bool: return value.payload ? "True" : "False";
      case Kind::Int: return std::to_string(value.payload);
      case Kind::Float: return fmt::format("{}", std::bit_cast<double>(value.payload));
      case Kind::Dict: {
        std::vector<std::string> values;
        const auto pairs = outermost ? items(value) : std::span<const Value>();
        for (std::size_t i = 1; i < pairs.size() && values.size() < 100; i += 2)
          values.push_back(describe(pairs[i], false));
        if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) values.resize(1);
        return fmt::format("{}", fmt::join(values, ","));
      }
      default: return fmt::format("{:.1000}", document_.text(value));
    }
  }

  Trace& trace_;
  Document& document_;
  const Pickle& pickle_;
  std::map<int, DeviceTrace> devices_;
  std::optional<int> cutDevice_;
  std::size_t itemsVisited_ = 0;
  Bytes reservedInAll_ = 0;
};

}  // namespace

void readSnapshot(const Pickle& pickle, Input& input, Document& document, Trace& trace) {
  input.verifyChecksum();
  if (pickle.cutShort) trace.notes.add(Loss::Events, cutShortNote(input));
  SnapshotReader(pickle, document, trace).read();
}

}  // namespace tidemark
