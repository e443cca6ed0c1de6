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
  /// Stacks that differ only in plumbing get one number. Number 0 is the empty stack.
  std::uint32_t stack(StackId id);

  const Json& frames() const { return frames_; }
  /// Each as its innermost frame and its caller's stack.
  Json stacks() const { return stacks_; }

 private:
  const Source& source_;
  std::vector<std::string> paths_;
  SourceText text_;
  Json frames_ = Json::array();
  std::vector<std::array<std::uint32_t, 2>> stacks_{1};
  HashMap<FrameId, std::uint32_t> frameNumbers_;
  HashMap<std::uint64_t, std::uint32_t> links_;
  std::vector<std::uint32_t> stackNumbers_;
};

}  // namespace tidemark
