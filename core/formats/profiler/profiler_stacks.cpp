#include "core/formats/profiler/profiler_stacks.h"

#include <charconv>
#include <ranges>

#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

using Kind = ProfilerScope::Kind;

/// The profiler wrote Windows paths unescaped, so JSON takes the "\n" of "torch\nn" for a line end.
std::string restoreBackslashes(std::string_view path) {
  constexpr std::string_view kMisread = "\b\f\n\r\t";
  std::string restored;
  for (const char letter : path) {
    if (const std::size_t which = kMisread.find(letter); which != std::string_view::npos) {
      restored += {'\\', "bfnrt"[which]};
    } else {
      restored += letter;
    }
  }
  return restored;
}

/// What is known inside a scope.
struct Position {
  StackId stack = kEmptyStack;
  ModuleId module = kNoModule;
  StringId shapes = kEmptyString;
  OriginId origin = kNoOrigin;
  bool inOperator = false;
  /// When this scope or one around it ends.
  Nanoseconds validUntil = std::numeric_limits<Nanoseconds>::max();
};

class Frames {
 public:
  explicit Frames(Tables& tables) : stacks_(tables.stacks), origins_(tables.origins) {}

  Position enter(Position position, const ProfilerScope& scope, bool threadHasPython) {
    position.validUntil = std::min(position.validUntil, scope.end);
    if (scope.module != kNoModule) position.module = scope.module;
    const Name name = nameOf(scope.name);
    if (name.isStep || (name.onlyAllocates && position.inOperator)) return position;
    if (scope.callStack != kEmptyString && !threadHasPython && !position.inOperator) {
      position.stack = callStack(scope.callStack);
    }
    if (scope.kind == Kind::BackwardNode) position.stack = stacks_.push(position.stack, BackwardPass);
    position.stack = stacks_.push(position.stack, name.frame);
    position.inOperator = scope.kind <= Kind::BackwardNode;
    if (scope.shapes != kEmptyString || !position.inOperator) position.shapes = scope.shapes;
    position.origin = name.origin;
    return position;
  }

 private:
  struct Name {
    FrameId frame{};
    /// Its number would make the stacks of every step different.
    bool isStep = false;
    /// The operator that calls it says more.
    bool onlyAllocates = false;
    /// If it is an operator's.
    OriginId origin = kNoOrigin;
  };

  Name nameOf(StringId id) {
    const auto [entry, added] = names_.try_emplace(id);
    if (added) {
      const std::string_view text = stacks_.text(id);
      entry->second = {internProfilerFrame(stacks_, text), text.starts_with("ProfilerStep#"),
                       startsWithAny(text, {"aten::empty", "aten::resize_", "aten::new_empty"})};
      if (contains(text, "::") && !containsAny(text, {" ", "autograd::"})) {
        entry->second.origin = OriginId(origins_.size());
        origins_.push_back({.operatorName = id});
      }
    }
    return entry->second;
  }

  StackId callStack(StringId text) {
    const auto [entry, added] = callStacks_.try_emplace(text);
    if (!added) return entry->second;
    std::vector<FrameId> frames;
    for (const auto name : std::views::split(stacks_.text(text), ';')) {
      if (!name.empty()) frames.push_back(internProfilerFrame(stacks_, {name.begin(), name.end()}));
      limits::check(frames.size(), limits::kStackDepth, "frames in a stack");
    }
    for (const FrameId frame : frames | std::views::reverse)
      entry->second = stacks_.push(entry->second, frame);
    return entry->second;
  }

  StackTable& stacks_;
  std::vector<Origin>& origins_;
  HashMap<StringId, Name> names_;
  HashMap<StringId, StackId> callStacks_;
};

/// Walks the scopes of one thread. They need not nest: an annotation outlives the call that opens it.
class ScopeCursor {
 public:
  ScopeCursor(const ProfilerThread& thread, Frames& frames) : thread_(thread), frames_(frames) {}

  /// `time` must not decrease.
  const Position& at(Nanoseconds time) {
    closeEndedBefore(time);
    for (; next_ < thread_.scopes.size() && thread_.scopes[next_].start <= time; ++next_) {
      const ProfilerScope& scope = thread_.scopes[next_];
      if (scope.end < time) continue;
      // With times in whole microseconds, one operator often ends as the next starts.
      if (scope.end > scope.start) closeEndedBefore(scope.start + 1);
      open(scope);
    }
    return open_.back().second;
  }

 private:
  void open(const ProfilerScope& scope) {
    limits::check(open_.size(), limits::kStackDepth, "frames in a stack");
    open_.emplace_back(&scope, frames_.enter(open_.back().second, scope, thread_.hasPython));
  }

  void closeEndedBefore(Nanoseconds time) {
    std::vector<const ProfilerScope*> survivors;
    for (; open_.back().second.validUntil < time; open_.pop_back()) {
      if (open_.back().first->end >= time) survivors.push_back(open_.back().first);
    }
    for (const ProfilerScope* scope : survivors | std::views::reverse) open(*scope);
  }

  const ProfilerThread& thread_;
  Frames& frames_;
  std::size_t next_ = 0;
  std::vector<std::pair<const ProfilerScope*, Position>> open_{{nullptr, {}}};
};

}  // namespace

FrameId internProfilerFrame(StackTable& stacks, std::string_view name) {
  const std::size_t close = name.find("): ");
  const std::size_t open = close == std::string_view::npos ? close : name.rfind('(', close);
  Frame frame;
  if (open != std::string_view::npos &&
      std::from_chars(&name[open + 1], &name[close], frame.line).ptr == &name[close]) {
    frame.line = std::max(frame.line, 0);
    frame.file = stacks.intern(restoreBackslashes(name.substr(0, open)));
    frame.function = stacks.intern(name.substr(close + 3));
    return stacks.intern(frame);
  }
  // "<built-in method add of Tensor object at 0x7f02df994d70>" would be another frame in every run.
  const std::size_t address = name.starts_with('<') ? name.rfind(" at 0x") : std::string_view::npos;
  const std::string function =
      std::string(name.substr(0, address)) + (address == std::string_view::npos ? "" : ">");
  return stacks.intern(Frame{.function = stacks.intern(function)});
}

void findStacks(ProfilerEvents& events, Tables& tables) {
  std::vector<std::vector<ProfilerMemoryEvent*>> byThread(events.threads.size());
  for (ProfilerDevice& device : events.devices) {
    for (ProfilerMemoryEvent& event : device.events) byThread[event.thread].push_back(&event);
  }
  Frames frames(tables);
  for (std::size_t thread = 0; thread < byThread.size(); ++thread) {
    std::ranges::stable_sort(byThread[thread], {}, &ProfilerMemoryEvent::time);
    ScopeCursor cursor(events.threads[thread], frames);
    for (ProfilerMemoryEvent* event : byThread[thread]) {
      const Position& position = cursor.at(event->time);
      event->stack = position.stack;
      if (event->bytes >= 0)
        event->context =
            tables.intern({.shapes = position.shapes, .module = position.module, .origin = position.origin});
    }
  }
}

}  // namespace tidemark
