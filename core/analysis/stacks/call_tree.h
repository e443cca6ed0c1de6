#pragma once

#include <span>

#include "core/index/device_index.h"

namespace tidemark {

enum class TreeShape : std::uint8_t {
  TopDown,
  BottomUp,
  /// Sites, each opening into the library frames that it called.
  BySite,
};

/// The requested bytes of some blocks, merged by stack.
struct CallTree {
  using NodeId = std::uint32_t;
  static constexpr NodeId kRoot = 0;

  struct Node {
    FrameId frame{};
    NodeId parent = kRoot;
    /// Among its siblings.
    std::uint32_t row = 0;
    /// A stack that ends here, if any does.
    StackId stack = kEmptyStack;
    Bytes bytes = 0;
    std::int64_t count = 0;
    /// Largest first.
    std::span<const NodeId> children;
  };

  /// A parent comes before its children.
  std::vector<Node> nodes{1};
  /// The node at which each stack ends, by stack.
  std::vector<std::pair<StackId, NodeId>> ends;
  /// What `children` point into. A vector for each node would take longer to make than the rest of the tree.
  std::shared_ptr<const std::vector<NodeId>> childLists;

  const Node& root() const { return nodes[kRoot]; }
};

CallTree buildCallTree(const DeviceIndex& index, std::span<const BlockId> blocks, TreeShape shape,
                       Fold fold = Fold::NoPlumbing);

/// Every block, at any time, whose stack passes through `node`.
BlockMask blocksUnder(const DeviceIndex& index, const CallTree& tree, CallTree::NodeId node);

/// The stack under `node` that holds the most bytes.
StackId heaviestStack(const CallTree& tree, CallTree::NodeId node);

/// The node that stands for the site of `stack`; the root if the tree does not have that stack.
CallTree::NodeId nodeOfSite(const DeviceIndex& index, const CallTree& tree, StackId stack);

}  // namespace tidemark
