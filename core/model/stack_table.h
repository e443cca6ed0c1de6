#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/base/hash_map.h"
#include "core/base/large_vector.h"
#include "core/model/types.h"

namespace tidemark {

struct Frame {
  StringId file = kEmptyString;
  StringId function = kEmptyString;
  std::int32_t line = 0;
  /// For code that torch.compile generated: the graph node and the user's line behind it.
  StringId origin = kEmptyString;
};

/// Interned strings, frames and stacks. A stack is a frame linked to its caller's stack, which
/// always has a lower id, so one ascending pass can derive a property for every stack.
class StackTable {
 public:
  StackTable();

  StringId intern(std::string_view text);
  FrameId intern(const Frame& frame);
  StackId push(StackId caller, FrameId frame);

  std::string_view text(StringId id) const { return *strings_[id]; }
  const Frame& frame(FrameId id) const { return frames_[id]; }
  std::string_view file(FrameId id) const { return text(frames_[id].file); }
  std::string_view function(FrameId id) const { return text(frames_[id].function); }
  FrameId innermost(StackId stack) const { return nodes_[stack].frame; }
  StackId caller(StackId stack) const { return nodes_[stack].caller; }
  /// Innermost first.
  std::vector<FrameId> frames(StackId stack) const;

  std::size_t stringCount() const { return strings_.size(); }
  std::size_t frameCount() const { return frames_.size(); }
  std::size_t stackCount() const { return nodes_.size(); }

  /// A value for every stack, from `combine(value of its caller, its id)`.
  template <class T, class Combine>
  std::vector<T> derive(T ofEmptyStack, Combine combine) const {
    std::vector<T> values;
    reserveLarge(values, nodes_.size());
    values.push_back(ofEmptyStack);
    for (StackId stack{1}; stack < nodes_.size(); ++stack) {
      values.push_back(combine(values[nodes_[stack].caller], stack));
    }
    return values;
  }

  static bool isPlaceholder(std::uint32_t frameOrStack) { return frameOrStack <= OlderThanTrace; }

 private:
  struct Node {
    StackId caller;
    FrameId frame;
    /// Most stacks have one callee, so only the others are in `stackIds_`.
    StackId firstCallee = kEmptyStack;
  };

  /// They never move and copies share them, since `stringIds_` points into them.
  std::vector<std::shared_ptr<const std::string>> strings_;
  std::vector<Frame> frames_;
  std::vector<Node> nodes_;
  HashMap<std::string_view, StringId> stringIds_;
  HashMap<std::tuple<StringId, StringId, std::int32_t>, FrameId> frameIds_;
  HashMap<std::uint64_t, StackId> stackIds_;
};

}  // namespace tidemark
