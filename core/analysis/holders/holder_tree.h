#pragma once

#include "core/analysis/holders/block_holders.h"
#include "core/index/device_index.h"

namespace tidemark {

struct HolderTotal {
  HolderId holder = kNoHolder;
  /// Requested.
  Bytes bytes = 0;
  std::int64_t count = 0;
};

/// Paths as a tree, in which a run of steps without a fork is one node.
struct HolderTree {
  struct Node {
    /// With all beneath it.
    HolderTotal total;
    Bytes bytesPerStep = 0;
    std::size_t parent = 0;
    /// Largest first.
    std::vector<std::size_t> children;
  };

  /// The first is the root, and each comes after its parent.
  std::vector<Node> nodes{1};
  /// What no search found.
  HolderTotal unknown;
};

/// Of `blocks`, which are alive at `moment`. `growth` has holders with what each gains in a step.
HolderTree buildHolderTree(const DeviceIndex& index, std::span<const BlockId> blocks, Moment moment,
                           std::span<const HolderTotal> growth = {});

/// The tree as a short list, largest first: its variables, with the parts of any that holds most of it.
std::vector<HolderTotal> mainHolders(const HolderTree& tree);

}  // namespace tidemark
