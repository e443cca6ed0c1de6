#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/model/types.h"

/// What a recording may say of a block besides its size, lifetime and stack: what it is, and what holds it.
namespace tidemark {

/// A property that few blocks have. It is kept beside them, so that the others pay nothing for it.
/// A block may have several values.
template <class Value>
class BlockAttribute {
 public:
  struct Entry {
    BlockId block;
    Value value;
  };

  BlockAttribute() = default;
  explicit BlockAttribute(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::stable_sort(entries_, {}, &Entry::block);
  }

  /// In the order in which they were given.
  std::span<const Entry> of(BlockId block) const {
    const auto found = std::ranges::equal_range(entries_, block, {}, &Entry::block);
    return {found.begin(), found.end()};
  }
  /// By block.
  std::span<const Entry> all() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

struct Shape {
  /// "float32".
  StringId type = kEmptyString;
  /// "[64, 1024]".
  StringId sizes = kEmptyString;
};

/// A place in the program that makes the same tensor in every step.
struct Origin {
  /// "aten::addmm".
  StringId operatorName = kEmptyString;
  /// The autograd node that keeps the tensor for the backward pass, in a step that has one.
  StringId savedBy = kEmptyString;
  /// The name of a parameter.
  StringId gradientOf = kEmptyString;
};

struct BlockName {
  /// "layers.3.up.weight", or "exp_avg of layers.3.up.weight".
  StringId text = kEmptyString;
  std::optional<Category> category;
};

/// A path from a name in the program to memory: that of its parent, which has a lower id, and one more step.
struct Holder {
  HolderId parent = kNoHolder;
  /// "main():meter", ".values" or "[*]".
  StringId step = kEmptyString;
  /// About the most objects that the path led to at one time.
  std::uint64_t objects = 1;
  /// False for the one that stands for "nothing in Python holds it".
  bool isInPython = true;
};

/// An operator took the block as an input, just after `moment`.
struct Use {
  Moment moment = 0;
  StackId stack = kEmptyStack;
};

/// A moment at which the recorder looked for what holds each block.
struct HolderSearch {
  Moment moment = 0;
  /// The program has ended, so the variables of its functions are gone.
  bool atExit = false;
};

/// What searches find for a block from `moment` on, until its next sighting.
struct Sighting {
  Moment moment = 0;
  /// kNoHolder if they do not get to it.
  HolderId holder = kNoHolder;
  /// Of the tensor through which it is held, which may be a small view of the block.
  ShapeId shape = kNoShape;
  Bytes tensorBytes = 0;
};

}  // namespace tidemark
