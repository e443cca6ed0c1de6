#pragma once

#include <span>

#include "core/analysis/filter.h"
#include "core/analysis/source.h"

namespace tidemark {

struct Hidden {
  Bytes bytes = 0;
  /// The part of `bytes` that has no stack for a path to match, such as the backward pass.
  Bytes withoutStack = 0;
};

/// A source under a filter. Every table, tree and picture is computed from one, so they agree.
class View {
 public:
  View(std::shared_ptr<const Source> source, Filter filter);
  View(const View&) = delete;

  bool shows(BlockId block) const { return mask_.empty() || mask_[block]; }
  /// Of the blocks shown.
  const Levels& levels() const { return filtered_ ? *filtered_ : source.levels; }

  std::vector<BlockId> liveAt(Moment moment) const;
  std::vector<BlockId> allocatedIn(Range range) const;
  /// Allocated in `range` and still alive at its end.
  std::vector<BlockId> survivorsOf(Range range) const;
  /// In active bytes.
  Hidden hiddenAt(Moment moment) const;

  const std::shared_ptr<const Source> sharedSource;
  const Source& source;
  const Filter filter;

 private:
  BlockMask mask_;
  std::optional<Levels> filtered_;
};

BlockMask maskOf(const Device& device, std::span<const BlockId> blocks);

}  // namespace tidemark
