#include "core/model/frame_modules.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/limits.h"

namespace tidemark {
namespace {

/// "Linear" for torch::nn::LinearImpl::forward(...); empty for other functions.
std::string_view nativeClass(std::string_view function) {
  const std::size_t method = function.find("::forward");
  if (method == std::string_view::npos) return {};
  const std::string_view rest = function.substr(method + std::string_view("::forward").size());
  std::string_view scope = function.substr(0, method);
  if ((!rest.empty() && rest[0] != '(') ||
      containsAny(scope, {"AnyModule", "std::", "c10::", "at::", "autograd::"}))
    return {};
  scope = scope.substr(0, scope.find('<'));
  scope.remove_prefix(scope.find_last_of(": ") + 1);
  if (scope.ends_with("Impl")) scope.remove_suffix(4);
  return scope;
}

}  // namespace

FrameModules::FrameModules(const StackTable& stacks) {
  struct Place {
    ModuleId module = kNoModule;
    FrameId forward{};
    std::uint32_t depth = 0;
  };
  std::vector<std::string_view> classes(stacks.frameCount());
  for (FrameId frame{}; frame < classes.size(); ++frame) {
    const bool python = stacks.function(frame) == "forward" && stacks.file(frame).ends_with(".py");
    classes[frame] = python ? baseName(stacks.file(frame)) : nativeClass(stacks.function(frame));
  }
  HashMap<std::tuple<ModuleId, std::string_view, FrameId>, ModuleId> known;
  const auto places = stacks.derive<Place>({}, [&](Place outer, StackId stack) {
    const FrameId frame = stacks.innermost(stack);
    const std::string_view className = classes[frame];
    if (className.empty() || outer.depth + 1 >= limits::kNesting) return outer;
    const bool python = className.ends_with(".py");
    const FrameId caller = python ? outer.forward : FrameId();
    const auto [entry, added] = known.try_emplace({outer.module, className, caller}, modules.size());
    if (added) {
      std::string name = python ? fmt::format("forward in {}", className) : std::string(className);
      if (caller != 0)
        name += fmt::format(", called at {}:{}", baseName(stacks.file(caller)), stacks.frame(caller).line);
      if (!python && outer.module != kNoModule) name.insert(0, modules[outer.module].name + ".");
      modules.push_back({std::move(name), std::string(python ? "" : className), outer.module, caller});
    }
    return Place{entry->second, frame, outer.depth + 1};
  });
  of.reserve(places.size());
  for (const Place& place : places) of.push_back(place.module);
}

}  // namespace tidemark
