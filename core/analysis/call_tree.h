#pragma once

#include <span>

#include "core/analysis/source.h"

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
    FrameId frame = 0;
    NodeId parent = kRoot;
    /// Among its siblings.
    std::uint32_t row = 0;
    Bytes bytes = 0;
    std::int64_t count = 0;
    /// A stack that ends here, if any does.
    StackId stack = kEmptyStack;
    /// Largest first.
    std::vector<NodeId> children;
  };

  /// A parent comes before its children.
  std::vector<Node> nodes{1};
  /// The node at which each stack ends, by stack.
  std::vector<std::pair<StackId, NodeId>> ends;

  const Node& root() const { return nodes[kRoot]; }
};

CallTree buildCallTree(const Source& source, std::span<const BlockId> blocks, TreeShape shape,
                       Fold fold = Fold::NoPlumbing);

/// Every block, at any time, whose stack passes through `node`.
BlockMask blocksUnder(const Source& source, const CallTree& tree, CallTree::NodeId node);

/// The stack under `node` that holds the most bytes.
StackId heaviestStack(const CallTree& tree, CallTree::NodeId node);

/// The node that stands for the site of `stack`; the root if the tree does not have that stack.
CallTree::NodeId nodeOfSite(const Source& source, const CallTree& tree, StackId stack);

struct SiteTotal {
  SiteId site = 0;
  Bytes bytes = 0;
  std::int64_t count = 0;
};

/// Requested bytes, largest first.
std::vector<SiteTotal> totalsBySite(const Source& source, std::span<const BlockId> blocks);

/// Orders by bytes, largest first.
std::vector<SiteTotal> ranked(const HashMap<SiteId, SiteTotal>& totals);

}  // namespace tidemark
