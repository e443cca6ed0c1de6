#pragma once

#include <filesystem>

#include "core/output/html/source_text.h"
#include "core/output/json/json.h"
#include "core/query/source.h"

namespace tidemark {

/// Numbers the frames and stacks that a page refers to, so that it holds no others.
class Names {
 public:
  Names(const Source& source, bool fullPaths, const std::filesystem::path& sourceRoot);

  std::uint32_t frame(FrameId id);
  /// With its plumbing, which a filter may name. Number 0 is the empty stack.
  int stack(StackId id);
  /// A number below 0, which stands for several stacks; see numberStacks().
  int mergedStack(Json description);

  const Json& frames() const { return frames_; }
  /// Each as its innermost frame, its caller's stack and its site.
  Json stacks() const { return stacks_; }
  /// Number -1 is the first.
  const Json& mergedStacks() const { return mergedStacks_; }

 private:
  const Source& source_;
  std::vector<std::string> paths_;
  SourceText text_;
  Json frames_ = Json::array();
  std::vector<std::array<std::uint32_t, 3>> stacks_{1};
  Json mergedStacks_ = Json::array();
  HashMap<FrameId, std::uint32_t> frameNumbers_;
  std::vector<std::uint32_t> stackNumbers_;
};

}  // namespace tidemark
