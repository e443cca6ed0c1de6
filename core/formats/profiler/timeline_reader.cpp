#include "core/formats/profiler/timeline_reader.h"

#include "core/base/errors.h"
#include "core/formats/json/json_stream.h"
#include "core/formats/profiler/device_writer.h"

namespace tidemark {
namespace {

/// In the order of their numbers.
constexpr std::array<std::pair<std::string_view, Category>, 8> kCategories{{
    {"parameter", Category::Parameters},
    {"optimizer_state", Category::OptimizerState},
    {"input", Category::Other},
    {"temporary", Category::Temporaries},
    {"activation", Category::Activations},
    {"gradient", Category::Gradients},
    {"autograd_detail", Category::Other},
    {"unknown", Category::Other},
}};

[[noreturn]] void refuse() {
  throw InputError("it is a JSON array, but not one that export_memory_timeline writes");
}

std::int64_t numberOf(JsonValue value) {
  const auto number = integerOf(value);
  if (!number || *number == INT64_MIN) refuse();
  return *number;
}

template <std::size_t Count>
std::array<std::int64_t, Count> numbersOf(JsonValue value) {
  simdjson::dom::array items;
  if (value.get(items) || items.size() != Count) refuse();
  std::array<std::int64_t, Count> numbers{};
  std::size_t index = 0;
  for (const JsonValue item : items) numbers[index++] = numberOf(item);
  return numbers;
}

class TimelineReader {
 public:
  explicit TimelineReader(JsonStream& json) : json_(json) {
    // With each category as a frame, the timeline's colours and the top sites are by category.
    StackTable& stacks = trace_.tables.stacks;
    for (const auto& [name, category] : kCategories) {
      const Frame frame{.function = stacks.intern("[" + std::string(name) + "]")};
      origins_.emplace_back(stacks.push(kEmptyStack, stacks.intern(frame)),
                            trace_.tables.intern({.category = category}));
    }
  }

  Trace read() {
    const std::vector<std::int64_t> first = readNumbers();
    json_.accept(',');
    if (first.empty()) {
      throw InputError(
          "it is a memory timeline without events; pass export_memory_timeline the device that was used");
    }
    if (json_.accept('[') && json_.next() == '[') {
      readLevels(first);
    } else {
      readEvents(first);
    }
    json_.refuseIfDamaged();
    if (!json_.cutShort && json_.input.skipPast("[[")) refuseSeveralRecordings();
    json_.input.verifyChecksum();
    if (json_.cutShort) trace_.notes.add(Loss::Events, cutShortNote(json_.input));
    trace_.notes.add(
        Loss::Detail,
        "A memory timeline holds the tensors of one unnamed device by PyTorch's categories, without stacks, "
        "addresses or reserved memory, and without older memory that no operator touched. For those, open "
        "the profiler's trace or a snapshot.");
    trace_.devices.push_back(std::move(writer_.trace));
    return std::move(trace_);
  }

 private:
  std::vector<std::int64_t> readNumbers() {
    std::vector<std::int64_t> numbers;
    json_.accept('[');
    json_.forEachElement([&](JsonValue value) {
      limits::check(numbers.size(), limits::kEvents, "events");
      numbers.push_back(numberOf(value));
    });
    return numbers;
  }

  /// `[times, rows]`, where a row is a zero and then the total of each category.
  void readLevels(const std::vector<std::int64_t>& times) {
    constexpr std::int64_t kOnlyInNanoseconds = 100'000'000'000'000'000;  // as PyTorch 2.1 wrote them
    std::vector<Filler> fillers;
    fillers.reserve(origins_.size());
    for (const auto& [stack, context] : origins_) fillers.emplace_back(writer_, stack, context);
    std::size_t row = 0;
    json_.forEachElement([&](JsonValue value) {
      const auto totals = numbersOf<kCategories.size() + 1>(value);
      if (row == times.size()) refuse();
      writer_.now = std::max<Microseconds>(times[row] / (times[row] > kOnlyInNanoseconds ? 1000 : 1), 0);
      // Falls before rises, so that the level never passes that of a row.
      for (std::size_t i = 0; i < fillers.size(); ++i) {
        if (row == 0) fillers[i].startWith(totals[i + 1]);
        fillers[i].set(std::min(totals[i + 1], fillers[i].total()));
      }
      for (std::size_t i = 0; i < fillers.size(); ++i) fillers[i].set(totals[i + 1]);
      ++row;
    });
    writer_.trace.recordedEvents = row;
    trace_.notes.add(
        Loss::Detail,
        "The file has only totals, so each block stands for a rise in one category. Export to a name that "
        "ends in .raw.json.gz to see single tensors.");
  }

  /// `[[nanoseconds, action, bytes, category], ...]`, of which the first has been read.
  void readEvents(const std::vector<std::int64_t>& first) {
    const auto addListed = [&](const std::vector<std::int64_t>& numbers) {
      if (numbers.size() != 4) {
        throw InputError(json_.cutShort
                             ? "the file is cut short before its first sizes"
                             : "it is a JSON array, but not one that export_memory_timeline writes");
      }
      addEvent({numbers[0], numbers[1], numbers[2], numbers[3]});
    };
    addListed(first);
    if (json_.next() != ']') addListed(readNumbers());
    json_.forEachElement([&](JsonValue value) { addEvent(numbersOf<4>(value)); });
  }

  void addEvent(const std::array<std::int64_t, 4>& event) {
    enum : std::uint8_t { Existing = 1, Create, Change, Destroy };
    const auto [time, action, bytes, category] = event;
    if (action < Existing || action > Destroy || category < 0 || category >= std::ssize(kCategories))
      refuse();
    writer_.trace.recordedEvents = writer_.trace.recordedEvents.value_or(0) + 1;
    writer_.now = std::max<Microseconds>(time / 1000, 0);
    if (action == Change && bytes < 0) {
      changedFrom_ = category;
      return;
    }
    // A tensor that is written in place gets a new version, which matters only if its category changes.
    if (action == Change && (changedFrom_ == category || !destroy(bytes, changedFrom_))) return;
    if (bytes < 0) destroy(-bytes, category);
    if (bytes <= 0) return;
    const Address address = writer_.madeUpAddress();
    const auto [stack, context] = origins_[category];
    live_[bytes][category].push_back(address);
    if (action == Existing) {
      writer_.addOlderBlock(address, bytes, stack, context);
    } else {
      writer_.allocate(address, bytes, stack, context);
    }
  }

  /// Ends the newest block of that size, in that category if there is one.
  bool destroy(Bytes size, std::int64_t category) {
    auto& byCategory = live_[size];
    auto* blocks = &byCategory[category];
    for (auto& others : byCategory) {
      if (blocks->empty()) blocks = &others;
    }
    if (blocks->empty()) return false;
    writer_.free(blocks->back());
    blocks->pop_back();
    return true;
  }

  JsonStream& json_;
  Trace trace_;
  DeviceWriter writer_{DeviceKind::Accelerator, 0, {.requested = false, .active = false, .addresses = false}};
  std::vector<std::pair<StackId, ContextId>> origins_;
  HashMap<Bytes, std::array<std::vector<Address>, kCategories.size()>> live_;
  std::int64_t changedFrom_ = 0;
};

}  // namespace

Trace readMemoryTimeline(JsonStream& json) {
  return TimelineReader(json).read();
}

Category profilerCategory(std::string_view name) {
  const auto* known = std::ranges::find(kCategories, name, [](const auto& entry) { return entry.first; });
  return known == kCategories.end() ? Category::Other : known->second;
}

}  // namespace tidemark
