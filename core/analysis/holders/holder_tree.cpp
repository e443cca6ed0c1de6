#include "core/analysis/holders/holder_tree.h"

#include <map>

namespace tidemark {
namespace {

struct Sums {
  HolderTotal total;
  Bytes bytesPerStep = 0;
  /// How many paths go on from here.
  int forks = 0;
  std::size_t node = 0;
};

}  // namespace

HolderTree buildHolderTree(const DeviceIndex& index, std::span<const BlockId> blocks, Moment moment,
                           std::span<const HolderTotal> growth) {
  const std::vector<Holder>& holders = index.recording->holders;
  HolderTree tree;
  if (index.device.searches.empty()) return tree;
  std::map<HolderId, Sums> sums{{kNoHolder, {}}};
  for (const BlockId id : blocks) {
    const HolderId holder = holderNear(index.device, id, moment);
    HolderTotal& total = holder == kNoHolder ? tree.unknown : sums[holder].total;
    total.bytes += index.device.blocks[id].requested;
    ++total.count;
  }
  for (const HolderTotal& gain : growth) sums[gain.holder].bytesPerStep += gain.bytes;
  // A path that ends here counts as two, so that it has a node even if nothing goes on from it.
  for (Sums& each : sums | std::views::values) each.forks = 2;

  // Children have higher ids than their parents.
  for (auto child = std::prev(sums.end()); child != sums.begin(); --child) {
    Sums& parent = sums[holders[child->first].parent];
    parent.total.bytes += child->second.total.bytes;
    parent.total.count += child->second.total.count;
    parent.bytesPerStep += child->second.bytesPerStep;
    ++parent.forks;
  }
  tree.nodes[0] = {sums[kNoHolder].total, sums[kNoHolder].bytesPerStep};
  for (auto& [holder, each] : sums | std::views::drop(1)) {
    each.node = sums[holders[holder].parent].node;
    if (each.forks < 2) continue;
    tree.nodes[each.node].children.push_back(tree.nodes.size());
    tree.nodes.push_back({{holder, each.total.bytes, each.total.count}, each.bytesPerStep, each.node});
    each.node = tree.nodes.size() - 1;
  }
  for (HolderTree::Node& node : tree.nodes)
    std::ranges::stable_sort(node.children, std::greater(),
                             [&](std::size_t child) { return tree.nodes[child].total.bytes; });
  return tree;
}

std::vector<HolderTotal> mainHolders(const HolderTree& tree) {
  std::vector<HolderTotal> list;
  for (std::vector<std::size_t> pending{0}; !pending.empty();) {
    const HolderTree::Node& node = tree.nodes[pending.back()];
    pending.pop_back();
    HolderTotal rest = node.total;
    if (2 * node.total.bytes > tree.nodes[0].total.bytes) {
      for (const std::size_t child : node.children) {
        pending.push_back(child);
        rest.bytes -= tree.nodes[child].total.bytes;
        rest.count -= tree.nodes[child].total.count;
      }
    }
    if (rest.bytes > 0) list.push_back(rest);
  }
  std::ranges::sort(list, {}, [](const HolderTotal& total) { return std::pair(-total.bytes, total.holder); });
  return list;
}

}  // namespace tidemark
