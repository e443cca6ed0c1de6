#pragma once

#include "core/analysis/allocator/rewrite.h"
#include "core/analysis/training/categories.h"
#include "core/analysis/training/steps.h"

namespace tidemark {

/// One change to the program, and what it would do to the peak.
struct Advice {
  enum class Kind : std::uint8_t {
    /// A tensor is kept past its last use.
    LastUse,
    /// Memory from the set-up is never used again.
    Unused,
    /// A model is called with autograd on, and no backward pass follows.
    Autograd,
    /// Gradients are kept through the next forward pass.
    Gradients,
    Foreach,
    Checkpoint,
  };

  Kind kind = Kind::LastUse;
  /// The line to look at.
  SiteId site{};
  /// The variable, or the modules, such as "layers.*". It may be unknown.
  std::string subject;
  /// A block that the rewrite shortens.
  BlockId example = kNoBlock;
  /// For LastUse.
  bool isUsedInBackward = false;
  /// It is told from stacks alone, so `subject` is no name from the code.
  bool isInferred = false;
  Rewrite rewrite;

  /// What the blocks that it shortens hold at the peak.
  Bytes held = 0;
  Bytes peakAllocated = 0;
  Bytes saves = 0;
  /// How much less is allocated at each of the device's OOMs.
  std::vector<Bytes> freesAtOoms;
};

/// What each search for advice is given.
struct Evidence {
  const DeviceIndex& index;
  const Steps& steps;
  std::span<const Category> categories;
  /// Allocated bytes, by moment.
  std::span<const Bytes> allocated;
  Moment peak = 0;
  /// The blocks that are alive then.
  std::vector<BlockId> atPeak;

  /// Less than this is not worth a line.
  Bytes leastSaving() const { return std::max<Bytes>(allocated[peak] / 50, 1); }
  /// The birth of the first block after `moment`. Frees up to there belong to what came before.
  Moment nextAllocationAfter(Moment moment) const {
    const BlockId next = index.device.blocksBornBefore(moment + 1);
    return next < index.device.blocks.size() ? index.device.blocks[next].born : index.device.lastMoment() + 1;
  }
};

}  // namespace tidemark
