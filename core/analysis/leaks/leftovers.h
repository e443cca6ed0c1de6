#pragma once

#include <map>

#include "core/analysis/training/steps.h"

namespace tidemark {

/// What a set of blocks amounts to at the end of each step.
struct Holdings {
  std::vector<std::int64_t> counts;
  std::vector<Bytes> bytes;
  /// The count when the first step began.
  std::int64_t before = 0;
};

/// The blocks that outlive the step in which they were allocated. Only those can make memory grow.
class Leftovers {
 public:
  /// There must be a step. Both must outlive this.
  Leftovers(const DeviceIndex& index, const Steps& steps);

  /// The first step that ends at or after `moment`.
  std::size_t stepFrom(Moment moment) const;
  /// Still alive when the last step ends.
  bool isKept(BlockId id) const { return blocks_[id].freed > steps_.back().last; }
  Holdings holdingsOf(std::span<const BlockId> blocks) const;

  /// In the order of allocation.
  std::map<SiteId, std::vector<BlockId>> bySite;

 private:
  const std::vector<Block>& blocks_;
  const std::vector<Range>& steps_;
  mutable std::size_t nearStep_ = 0;
};

}  // namespace tidemark
