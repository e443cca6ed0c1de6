#pragma once

#include "core/output/html/names.h"
#include "core/output/html/single_blocks.h"

namespace tidemark {

/// What resources/report/timeline/ draws. A page's size is bounded, and `sharers` timelines share it.
class TimelineData {
 public:
  TimelineData(const Excerpt& excerpt, std::size_t sharers, Names& names);

  Json data() const;
  /// Where some blocks are in the picture: their groups, and their places among the single blocks.
  Json locate(std::span<const BlockId> blocks) const;

 private:
  Excerpt excerpt_;
  std::size_t sharers_;
  /// By block.
  std::vector<std::uint32_t> groupOf_;
  Json groups_;
  SingleBlocks single_;
};

}  // namespace tidemark
