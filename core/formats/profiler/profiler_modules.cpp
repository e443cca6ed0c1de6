#include "core/formats/profiler/profiler_modules.h"

#include <fmt/format.h>

#include <ranges>

#include "core/model/limits.h"

namespace tidemark {
namespace {

using Kind = ProfilerScope::Kind;

class ModuleFinder {
 public:
  explicit ModuleFinder(Trace& trace) : stacks_(trace.tables.stacks), modules_(trace.modules) {}

  void findForwardCalls(ProfilerThread& thread) {
    // A thread that runs no module, such as a data loader's, has sequence numbers of its own.
    if (std::ranges::none_of(thread.scopes, [](const auto& scope) { return scope.kind == Kind::Module; }))
      return;
    std::vector<const ProfilerScope*> open;
    for (ProfilerScope& scope : thread.scopes) {
      while (!open.empty() && open.back()->end <= scope.start) open.pop_back();
      const ModuleId around = open.empty() ? kNoModule : open.back()->module;
      if (scope.kind == Kind::Module) {
        scope.module = moduleNamed(scope.name, around);
        calls_.push_back({thread.process, scope.start, scope.end, scope.module});
        open.push_back(&scope);
      } else if (scope.kind == Kind::Operator && scope.sequence >= 0) {
        // Operators that make no node repeat the number, so the last one with it made the node.
        bySequence_[{thread.process, scope.sequence}] = around;
      }
    }
  }

  /// The nodes of a module and its children follow one another, which makes one call of each.
  void findBackwardCalls(ProfilerThread& thread) {
    std::vector<std::size_t> open;  // calls, from the root module inward
    std::int32_t previous = -1;
    for (ProfilerScope& scope : thread.scopes) {
      if (scope.kind != Kind::BackwardNode || scope.sequence < 0) continue;
      // Within one pass the numbers fall.
      if (scope.sequence >= std::exchange(previous, scope.sequence)) open.clear();
      if (const auto known = bySequence_.find({thread.process, scope.sequence}); known != bySequence_.end())
        scope.module = known->second;
      const std::vector<ModuleId> path = pathTo(scope.module);
      std::size_t kept = 0;
      while (kept < std::min(open.size(), path.size()) && calls_[open[kept]].module == path[kept]) ++kept;
      open.resize(kept);
      for (const ModuleId module : path | std::views::drop(kept)) {
        limits::check(calls_.size(), limits::kEvents, "events");
        open.push_back(calls_.size());
        calls_.push_back({thread.process, scope.start, scope.end, module, 0, true});
      }
      for (const std::size_t call : open) calls_[call].end = std::max(calls_[call].end, scope.end);
    }
  }

  std::vector<TimedModuleCall> calls() {
    std::ranges::stable_sort(calls_, {}, [](const TimedModuleCall& call) {
      return std::tuple(call.process, call.start, -call.end);
    });
    std::vector<const TimedModuleCall*> open;
    for (TimedModuleCall& call : calls_) {
      while (!open.empty() && (open.back()->end <= call.start || open.back()->process != call.process))
        open.pop_back();
      call.depth = open.size();
      open.push_back(&call);
    }
    return std::move(calls_);
  }

 private:
  std::vector<ModuleId> pathTo(ModuleId module) const {
    std::vector<ModuleId> path;
    for (; module != kNoModule; module = modules_[module].parent) path.push_back(module);
    std::ranges::reverse(path);
    return path;
  }

  /// The profiler numbers the instances of each class: "nn.Module: Linear_3". The first caller is the parent.
  ModuleId moduleNamed(StringId name, ModuleId caller) {
    const auto [entry, added] = byName_.try_emplace(name, modules_.size());
    if (!added) return entry->second;
    limits::check(pathTo(caller).size(), limits::kModuleDepth, "nested modules");
    std::string_view instance = stacks_.text(name);
    instance.remove_prefix(instance.find(' ') + 1);
    const std::string_view parent = stacks_.text(modules_[caller].name);
    modules_.push_back(
        {stacks_.intern(fmt::format("{}{}{:.200}", parent, parent.empty() ? "" : ".", instance)),
         stacks_.intern(instance.substr(0, instance.rfind('_'))), caller});
    return entry->second;
  }

  StackTable& stacks_;
  std::vector<Module>& modules_;
  HashMap<StringId, ModuleId> byName_;
  HashMap<std::pair<std::int64_t, std::int32_t>, ModuleId> bySequence_;
  std::vector<TimedModuleCall> calls_;
};

}  // namespace

std::vector<TimedModuleCall> findModules(std::vector<ProfilerThread>& threads, Trace& trace) {
  ModuleFinder finder(trace);
  for (ProfilerThread& thread : threads) finder.findForwardCalls(thread);
  for (ProfilerThread& thread : threads) finder.findBackwardCalls(thread);
  return finder.calls();
}

}  // namespace tidemark
