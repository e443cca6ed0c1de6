#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <string>

#include "core/base/hash_map.h"
#include "core/model/types.h"

namespace tidemark {

/// Most bytes of a snapshot are runs of memo references that spell a stack, and few distinct runs occur.
/// This recognises a run by its bytes, so that it is decoded only once.
class StackRuns {
 public:
  struct Run {
    std::string bytes;
    StackId stack = kEmptyStack;
    /// The runs that came after this one, the most recent first. Training loops repeat themselves.
    std::array<Run*, 4> successors{};
  };

  /// The run that `input` starts with, if it has followed the previous run before.
  const Run* predict(std::string_view input) {
    if (!previous_) return nullptr;
    for (Run* run : previous_->successors) {
      if (run && input.starts_with(run->bytes)) return previous_ = run;
    }
    return nullptr;
  }

  const Run* find(std::string_view bytes) {
    const auto known = byBytes_.find(bytes);
    return known == byBytes_.end() ? nullptr : follow(known->second);
  }

  const Run* add(std::string_view bytes, StackId stack) {
    Run& run = runs_.emplace_back(Run{std::string(bytes), stack});
    byBytes_.emplace(run.bytes, &run);
    return follow(&run);
  }

  void clear() {
    if (previous_) *this = {};
  }

 private:
  const Run* follow(Run* run) {
    if (previous_) {
      std::shift_right(previous_->successors.begin(), previous_->successors.end(), 1);
      previous_->successors[0] = run;
    }
    return previous_ = run;
  }

  std::deque<Run> runs_;
  HashMap<std::string_view, Run*> byBytes_;
  Run* previous_ = nullptr;
};

}  // namespace tidemark
