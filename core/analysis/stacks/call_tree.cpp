#include "core/analysis/stacks/call_tree.h"

#include <numeric>

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

using NodeId = CallTree::NodeId;

/// From the tree's root outwards.
std::vector<FrameId> pathOf(const Sites& sites, StackId stack, TreeShape shape, Fold fold) {
  std::vector<FrameId> frames =
      shape == TreeShape::BySite ? sites.beneathSite(stack) : sites.fold(stack, fold);
  if (shape == TreeShape::BySite) frames.push_back(sites.of(stack));
  if (shape != TreeShape::BottomUp) std::ranges::reverse(frames);
  return frames;
}

struct StackTotal {
  StackId stack = kEmptyStack;
  Bytes bytes = 0;
  std::int64_t count = 0;
};

/// In the order of stacks.
std::vector<StackTotal> totalsByStack(const DeviceIndex& index, std::span<const BlockId> blocks) {
  std::vector<std::uint32_t> places(index.stacks.stackCount());
  for (const BlockId id : blocks) places[index.device.blocks[id].stack] = 1;
  std::vector<StackTotal> totals;
  for (StackId stack{}; stack < places.size(); ++stack) {
    if (places[stack] == 0) continue;
    places[stack] = totals.size();
    totals.push_back({stack});
  }
  for (const BlockId id : blocks) {
    const Block& block = index.device.blocks[id];
    totals[places[block.stack]].bytes += block.requested;
    ++totals[places[block.stack]].count;
  }
  return totals;
}

/// Adds each node's figures to its ancestors', and lists its children.
void link(CallTree& tree) {
  std::vector<CallTree::Node>& nodes = tree.nodes;
  std::vector<std::uint32_t> starts(nodes.size() + 1);
  for (NodeId id = nodes.size() - 1; id != CallTree::kRoot; --id) {
    CallTree::Node& parent = nodes[nodes[id].parent];
    parent.bytes += nodes[id].bytes;
    parent.count += nodes[id].count;
    ++starts[nodes[id].parent];
  }
  // Each list is filled from its end.
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const auto lists = std::make_shared<std::vector<NodeId>>(nodes.size() - 1);
  for (NodeId id = nodes.size() - 1; id != CallTree::kRoot; --id) (*lists)[--starts[nodes[id].parent]] = id;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const std::span children = std::span(*lists).subspan(starts[id], starts[id + 1] - starts[id]);
    nodes[id].children = children;
    if (children.size() < 2) continue;
    std::ranges::sort(children, {}, [&](NodeId child) { return std::pair(-nodes[child].bytes, child); });
    for (std::uint32_t row = 0; row < children.size(); ++row) nodes[children[row]].row = row;
  }
  tree.childLists = lists;
}

}  // namespace

CallTree buildCallTree(const DeviceIndex& index, std::span<const BlockId> blocks, TreeShape shape,
                       Fold fold) {
  const std::vector<StackTotal> totals = totalsByStack(index, blocks);
  CallTree tree;
  std::vector<CallTree::Node>& nodes = tree.nodes;
  constexpr std::size_t kUsualNodesPerStack = 8;
  reserveLarge(nodes, kUsualNodesPerStack * totals.size());
  // Most nodes have one child, which is made right after them. Only the others need to be looked up.
  HashMap<std::uint64_t, NodeId> laterChildren;
  const auto childOf = [&](NodeId parent, FrameId frame) {
    const NodeId next = parent + 1;
    const bool isNext = next == nodes.size() || (nodes[next].parent == parent && nodes[next].frame == frame);
    const NodeId child =
        isNext ? next : laterChildren.try_emplace(pairKey(parent, frame), nodes.size()).first->second;
    if (child == nodes.size()) nodes.push_back({.frame = frame, .parent = parent});
    return child;
  };
  const auto bytesOf = [&](StackId stack) {
    return std::ranges::lower_bound(totals, stack, {}, &StackTotal::stack)->bytes;
  };
  for (const StackTotal& total : totals) {
    stopIfCancelled(tree.ends.size());
    const NodeId node =
        std::ranges::fold_left(pathOf(index.sites, total.stack, shape, fold), CallTree::kRoot, childOf);
    if (nodes[node].count == 0 || total.bytes > bytesOf(nodes[node].stack)) nodes[node].stack = total.stack;
    nodes[node].bytes += total.bytes;
    nodes[node].count += total.count;
    tree.ends.emplace_back(total.stack, node);
  }
  link(tree);
  return tree;
}

BlockMask blocksUnder(const DeviceIndex& index, const CallTree& tree, NodeId node) {
  std::vector<bool> inside(tree.nodes.size());
  inside[node] = true;
  for (NodeId id = node + 1; id < inside.size(); ++id) inside[id] = inside[tree.nodes[id].parent];
  std::vector<std::uint8_t> stacks(index.stacks.stackCount());
  for (const auto& [stack, end] : tree.ends) stacks[stack] = inside[end];
  BlockMask mask(index.device.blocks.size());
  for (BlockId id{}; id < mask.size(); ++id) mask[id] = stacks[index.device.blocks[id].stack];
  return mask;
}

StackId heaviestStack(const CallTree& tree, NodeId node) {
  while (!tree.nodes[node].children.empty()) node = tree.nodes[node].children.front();
  return tree.nodes[node].stack;
}

NodeId nodeOfSite(const DeviceIndex& index, const CallTree& tree, StackId stack) {
  const auto end = std::ranges::lower_bound(tree.ends, std::pair(stack, CallTree::kRoot));
  NodeId node = end != tree.ends.end() && end->first == stack ? end->second : CallTree::kRoot;
  while (node != CallTree::kRoot && tree.nodes[node].frame != index.sites.of(stack))
    node = tree.nodes[node].parent;
  return node;
}

}  // namespace tidemark
