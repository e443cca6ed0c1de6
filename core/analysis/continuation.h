#pragma once

#include "core/analysis/block_mask.h"
#include "core/analysis/source.h"

namespace tidemark {

/// Finds the moments, blocks and stacks of a running process again in a later recording of the same device,
/// which may have dropped its oldest events. Both sources must outlive this.
class Continuation {
 public:
  Continuation(const Source& before, const Source& after);

  /// One that was dropped becomes the first.
  Moment moment(Moment moment) const;
  /// kNoBlock if it was freed among the dropped events.
  BlockId block(BlockId block) const;
  /// kEmptyStack if it is gone.
  StackId stack(StackId stack) const;
  /// Every block with the stack of one of `blocks`.
  BlockMask alike(const BlockMask& blocks) const;

 private:
  const Source& before_;
  const Source& after_;
  Moment dropped_;
};

}  // namespace tidemark
