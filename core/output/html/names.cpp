#include "core/output/html/names.h"

#include <ranges>

#include "core/analysis/stacks/short_paths.h"

namespace tidemark {

Names::Names(const Source& source, bool fullPaths, const std::filesystem::path& sourceRoot)
    : source_(source),
      paths_(shortPaths(source)),
      text_(sourceRoot),
      stackNumbers_(source.stacks.stackCount()) {
  for (FrameId id{}; fullPaths && id < paths_.size(); ++id) paths_[id] = source.sites.path(id);
}

std::uint32_t Names::frame(FrameId id) {
  const auto [number, added] = frameNumbers_.try_emplace(id, frames_.size());
  if (!added) return number->second;
  const int line = source_.stacks.frame(id).line;
  const FrameKind kind = source_.sites.kind(id);
  const std::string path = source_.sites.path(id);
  Json& entry =
      frames_.emplace_back(Json{{"label", source_.sites.label(id)},
                                {"function", source_.stacks.function(id)},
                                {"path", paths_[id]},
                                {"shortened", paths_[id] != path},
                                {"line", line},
                                {"own", kind == FrameKind::Own},
                                {"plumbing", kind == FrameKind::Plumbing && !StackTable::isPlaceholder(id)}});
  if (kind == FrameKind::Plumbing) return number->second;
  if (const SourceText::Lines lines = text_.around(path, line, kind == FrameKind::Own); !lines.text.empty())
    entry["source"] = {{"first", lines.first}, {"lines", lines.text}};
  return number->second;
}

int Names::stack(StackId id) {
  const StackTable& table = source_.stacks;
  std::vector<StackId> unnumbered;
  for (StackId at = id; at != kEmptyStack && stackNumbers_[at] == 0; at = table.caller(at))
    unnumbered.push_back(at);
  for (const StackId each : unnumbered | std::views::reverse) {
    stackNumbers_[each] = stacks_.size();
    stacks_.push_back(
        {frame(table.innermost(each)), stackNumbers_[table.caller(each)], frame(source_.sites.of(each))});
  }
  return static_cast<int>(stackNumbers_[id]);
}

int Names::mergedStack(Json description) {
  mergedStacks_.push_back(std::move(description));
  return -static_cast<int>(mergedStacks_.size());
}

}  // namespace tidemark
