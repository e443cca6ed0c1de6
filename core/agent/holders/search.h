#pragma once

#include <functional>

#include "core/agent/holders/paths.h"
#include "core/agent/holders/walk/roots.h"

namespace tidemark::agent {

/// Finds what holds each block, and tells the recorder. One serves a whole recording. It needs the GIL.
class HolderSearch {
 public:
  /// `goesFar` is asked once the near part is done, with how many tensors' blocks that has found.
  void run(const TorchClasses& torch, bool atExit, const std::function<bool(std::size_t)>& goesFar);

 private:
  void nameOptimizerState(const TorchClasses& torch, const Object& optimizer);

  OwnGlobals ownGlobals_;
  CodeNames codeNames_;
  Paths paths_;
};

}  // namespace tidemark::agent
