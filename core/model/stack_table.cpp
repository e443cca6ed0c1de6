#include "core/model/stack_table.h"

#include "core/model/limits.h"

namespace tidemark {

StackTable::StackTable() {
  intern("");
  nodes_.push_back({kEmptyStack, intern(Frame{})});
  for (const char* name : {"no stack recorded", "backward pass", "older than the recording"}) {
    push(kEmptyStack, intern(Frame{.function = intern(name)}));
  }
}

StringId StackTable::intern(std::string_view text) {
  if (const auto known = stringIds_.find(text); known != stringIds_.end()) return known->second;
  limits::check(strings_.size(), limits::kObjects, "strings");
  const auto id = static_cast<StringId>(strings_.size());
  stringIds_.emplace(*strings_.emplace_back(std::make_shared<std::string>(text)), id);
  return id;
}

FrameId StackTable::intern(const Frame& frame) {
  const auto [entry, added] = frameIds_.try_emplace({frame.file, frame.function, frame.line}, frames_.size());
  if (added) {
    limits::check(frames_.size(), limits::kObjects, "frames");
    frames_.push_back(frame);
  }
  return entry->second;
}

StackId StackTable::push(StackId caller, FrameId frame) {
  StackId* stack = &nodes_[caller].firstCallee;
  if (*stack != kEmptyStack && innermost(*stack) != frame) stack = &stackIds_[pairKey(caller, frame)];
  if (*stack != kEmptyStack) return *stack;
  limits::check(nodes_.size(), limits::kObjects, "distinct stack frames");
  const StackId added = *stack = StackId(nodes_.size());
  appendToLarge(nodes_, {caller, frame});
  return added;
}

std::vector<FrameId> StackTable::frames(StackId stack) const {
  constexpr std::size_t kUsualDepth = 64;
  std::vector<FrameId> result;
  result.reserve(kUsualDepth);
  for (; stack != kEmptyStack; stack = caller(stack)) result.push_back(innermost(stack));
  return result;
}

}  // namespace tidemark
