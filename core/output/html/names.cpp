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
  const bool own = source_.sites.kind(id) == FrameKind::Own;
  const Json hue =
      StackTable::isPlaceholder(id) ? Json() : Json(std::uint64_t{source_.sites.fingerprint(id)} * 360 >> 32);
  Json& entry = frames_.emplace_back(Json{
      {"label", source_.sites.label(id)}, {"path", paths_[id]}, {"line", line}, {"own", own}, {"hue", hue}});
  if (const SourceText::Lines lines = text_.around(source_.sites.path(id), line, own); !lines.text.empty())
    entry["source"] = {{"first", lines.first}, {"lines", lines.text}};
  return number->second;
}

std::uint32_t Names::stack(StackId id) {
  std::uint32_t& number = stackNumbers_[id];
  if (number != 0) return number;
  for (const FrameId each : source_.sites.fold(id, Fold::NoPlumbing) | std::views::reverse) {
    const auto [link, added] = links_.try_emplace(pairKey(number, each), stacks_.size());
    if (added) stacks_.push_back({frame(each), number});
    number = link->second;
  }
  return number;
}

}  // namespace tidemark
