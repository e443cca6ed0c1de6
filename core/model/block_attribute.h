#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/model/types.h"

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

 private:
  std::vector<Entry> entries_;
};

}  // namespace tidemark
