#pragma once

#include <string>
#include <vector>

#include "core/model/stack_table.h"

namespace tidemark {

/// A site is named by its frame.
using SiteId = FrameId;

enum class FrameKind : std::uint8_t {
  Own,
  /// Installed packages and generated code.
  Library,
  /// The interpreter, PyTorch's dispatcher and its wrappers: frames that explain nothing.
  Plumbing,
};

/// Which frames of a stack to show. A stack that would lose them all keeps more.
enum class Fold : std::uint8_t { OwnCode, NoPlumbing, Nothing };

/// Tells the user's code from the rest, and so gives each stack its site.
class Sites {
 public:
  /// `ownPaths` are substrings or globs that add to the default; one that starts with "-" takes away.
  Sites(const StackTable& stacks, const std::vector<std::string>& ownPaths);

  FrameKind kind(FrameId frame) const { return kinds_[frame]; }
  bool isPython(FrameId frame) const { return python_[frame]; }
  /// A line of an installed Python package that is not PyTorch.
  bool isOtherLibrary(FrameId frame) const;
  bool hasPython() const { return hasPython_; }
  /// The innermost frame in own code, else the innermost with a file and line, else a placeholder.
  SiteId of(StackId stack) const { return sites_[stack]; }
  /// Innermost first.
  std::vector<FrameId> fold(StackId stack, Fold fold) const;
  /// The library frames that the site of `stack` called, innermost first.
  std::vector<FrameId> beneathSite(StackId stack) const;

  /// The frame's file with forward slashes, for matching.
  std::string path(FrameId frame) const;
  /// "/home/ml/lab/model.py:18"; a frame without a file gives its function.
  std::string location(FrameId frame) const;
  /// "model.py:18 (forward)".
  std::string label(FrameId frame) const;
  /// The same in every recording of the same code, wherever that is checked out.
  std::uint32_t fingerprint(FrameId frame) const;

 private:
  bool hasFile(FrameId frame) const;
  void findSites();

  const StackTable& stacks_;
  std::vector<FrameKind> kinds_;
  std::vector<bool> python_;
  bool hasPython_ = false;
  std::vector<SiteId> sites_;
};

/// A pattern with `*`, `?` or `[` is a glob on the path or on any tail of it; another is a substring.
bool matchesPath(const std::string& path, const std::string& pattern);

}  // namespace tidemark
