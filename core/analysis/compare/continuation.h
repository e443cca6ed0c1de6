#pragma once

#include "core/index/block_mask.h"
#include "core/index/device_index.h"

namespace tidemark {

/// Finds the moments, blocks and stacks of a running process again in a later recording of the same device,
/// which may have dropped its oldest events. Both indexes must outlive this.
class Continuation {
 public:
  Continuation(const DeviceIndex& before, const DeviceIndex& after);

  /// One that was dropped becomes the first.
  Moment moment(Moment moment) const;
  /// kNoBlock if it was freed among the dropped events.
  BlockId block(BlockId block) const;
  /// kEmptyStack if it is gone.
  StackId stack(StackId stack) const;
  /// Every block with the stack of one of `blocks`.
  BlockMask alike(const BlockMask& blocks) const;

 private:
  const DeviceIndex& before_;
  const DeviceIndex& after_;
  Moment dropped_;
};

}  // namespace tidemark
