#include "core/analysis/stacks/call_tree.h"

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

}  // namespace

CallTree buildCallTree(const DeviceIndex& index, std::span<const BlockId> blocks, TreeShape shape,
                       Fold fold) {
  std::vector<std::pair<Bytes, std::int64_t>> byStack(index.stacks.stackCount());
  for (const BlockId id : blocks) {
    const Block& block = index.device.blocks[id];
    byStack[block.stack].first += block.requested;
    ++byStack[block.stack].second;
  }
  CallTree tree;
  std::vector<CallTree::Node>& nodes = tree.nodes;
  HashMap<std::uint64_t, NodeId> children;
  for (StackId stack{}; stack < byStack.size(); ++stack) {
    stopIfCancelled(stack);
    if (byStack[stack].second == 0) continue;
    NodeId node = CallTree::kRoot;
    for (const FrameId frame : pathOf(index.sites, stack, shape, fold)) {
      const auto [child, added] = children.try_emplace(pairKey(node, frame), nodes.size());
      if (added) nodes.push_back({.frame = frame, .parent = node});
      node = child->second;
    }
    if (byStack[stack].first > byStack[nodes[node].stack].first) nodes[node].stack = stack;
    nodes[node].bytes += byStack[stack].first;
    nodes[node].count += byStack[stack].second;
    tree.ends.emplace_back(stack, node);
  }
  for (NodeId id = nodes.size() - 1; id != CallTree::kRoot; --id) {
    CallTree::Node& parent = nodes[nodes[id].parent];
    parent.bytes += nodes[id].bytes;
    parent.count += nodes[id].count;
    parent.children.push_back(id);
  }
  for (CallTree::Node& node : nodes) {
    std::ranges::sort(node.children, {}, [&](NodeId id) { return std::pair(-nodes[id].bytes, id); });
    for (std::uint32_t row = 0; row < node.children.size(); ++row) nodes[node.children[row]].row = row;
  }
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
