#pragma once

#include <vector>

#include "core/model/recording.h"

namespace tidemark {

/// One flag for each block of a device. An empty mask stands for every block.
using BlockMask = std::vector<std::uint8_t>;

/// The four counters of `torch.cuda.memory_stats()`.
struct Level {
  Bytes requested = 0;
  Bytes allocated = 0;
  Bytes active = 0;
  Bytes reserved = 0;

  bool operator==(const Level&) const = default;
};

/// The highest value of each counter, which need not fall on one moment.
struct Peak {
  Level level;
  /// The first moment of `level.active`.
  Moment moment = 0;
};

/// The counters at every moment. It stores a checkpoint for each run of moments and replays from there.
class Levels {
 public:
  /// Counts the blocks in `mask`; reserved bytes are always the whole device's. Both must outlive this.
  Levels(const Device& device, const BlockMask& mask);

  Level at(Moment moment) const;
  Peak peak(Range range) const;
  const Peak& peak() const { return overall_; }

 private:
  static constexpr Moment kRun = 64;

  struct Checkpoint {
    Level first;
    Peak peak;
  };

  bool counts(BlockId block) const { return mask_.empty() || mask_[block]; }
  void advance(Level& level, Moment to) const;

  const Device& device_;
  const BlockMask& mask_;
  std::vector<Checkpoint> checkpoints_;
  Peak overall_;
};

}  // namespace tidemark
