#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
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

  /// Null if the bytes are new, and `decode()` finds no stack in them.
  const Run* findOrAdd(std::string_view bytes, const auto& decode) {
    const std::size_t hash = std::hash<std::string_view>()(bytes);
    if (const auto known = byHash_.find(hash); known != byHash_.end() && known->second->bytes == bytes)
      return follow(known->second);
    const std::optional<StackId> stack = decode();
    if (!stack) return nullptr;
    return follow(byHash_[hash] = &runs_.emplace_back(std::string(bytes), *stack));
  }

  StackId previousStack() const { return previous_ ? previous_->stack : kEmptyStack; }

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
  /// Keyed by their bytes, it would read them all again each time that it grows.
  HashMap<std::size_t, Run*> byHash_;
  Run* previous_ = nullptr;
};

}  // namespace tidemark
