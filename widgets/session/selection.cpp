#include "widgets/session/selection.h"

#include "core/analysis/compare/continuation.h"
#include "core/query/view.h"
#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

/// Lights `mask`, and takes the stack of its largest block as the typical one.
Selection groupOf(const Source& source, BlockMask mask, Selection selection) {
  Bytes largest = -1;
  for (BlockId id{}; id < mask.size(); ++id) {
    if (!mask[id] || source.device.blocks[id].requested <= largest) continue;
    largest = source.device.blocks[id].requested;
    selection.stack = source.device.blocks[id].stack;
  }
  if (selection.description.isEmpty())
    selection.description =
        qt(countOf(std::ranges::count(mask, 1), "block")) + " in all. The largest came from:";
  selection.lit = std::make_shared<BlockMask>(std::move(mask));
  return selection;
}

}  // namespace

Selection Selection::ofBlock(const Source& source, BlockId block) {
  if (block == kNoBlock) return {};
  return {.block = block,
          .stack = source.device.blocks[block].stack,
          .title = qt(source.sites.label(source.siteOf(block))),
          .lit = std::make_shared<BlockMask>(maskOf(source.device, std::span(&block, 1)))};
}

Selection Selection::ofTrend(const Source& source, const Trend& trend) {
  const auto again = [location = source.sites.location(trend.site)](const Source& later) -> Selection {
    for (const auto* trends : {&later.growth().leaks, &later.growth().growing, &later.growth().cycles}) {
      for (const Trend& candidate : *trends) {
        if (later.sites.location(candidate.site) == location) return ofTrend(later, candidate);
      }
    }
    return {};
  };
  return {.stack = trend.stack,
          .title = qt(source.sites.label(trend.site)),
          .description =
              QString("%1 a step, %2 in all").arg(bytesText(trend.bytesPerStep), bytesText(trend.bytes)),
          .lit = std::make_shared<BlockMask>(maskOf(source.device, trend.blocks)),
          .again = again};
}

Selection Selection::ofNode(const Source& source, const CallTree& tree, CallTree::NodeId node) {
  const CallTree::Node& chosen = tree.nodes[node];
  return {.stack = heaviestStack(tree, node),
          .title = qt(source.sites.label(chosen.frame)),
          .description = QString("%1 in %2").arg(bytesText(chosen.bytes), qt(countOf(chosen.count, "block"))),
          .lit = std::make_shared<BlockMask>(blocksUnder(source, tree, node))};
}

Selection Selection::ofSite(const Source& source, SiteId site, const QString& description) {
  return groupOf(
      source,
      maskWhere(source.device, [&](const Block& block) { return source.sites.of(block.stack) == site; }),
      {.title = qt(source.sites.label(site)), .description = description});
}

Selection Selection::ofMainLine(const Source& source, FrameId line) {
  const std::vector<FrameId>& lines = source.mainLines().ofStack;
  return groupOf(source,
                 maskWhere(source.device, [&](const Block& block) { return lines[block.stack] == line; }),
                 {.title = qt(source.sites.label(line))});
}

Selection Selection::ofBlocks(const Source& source, std::span<const BlockId> blocks, const QString& title) {
  return groupOf(source, maskOf(source.device, blocks), {.title = title});
}

Selection Selection::ofCategory(const Source& source, Category category) {
  BlockMask mask(source.device.blocks.size());
  std::ranges::transform(source.categories(), mask.begin(), [&](Category each) { return each == category; });
  return groupOf(source, std::move(mask),
                 {.title = qt(nameOf(category)),
                  .again = [category](const Source& later) { return ofCategory(later, category); }});
}

Selection Selection::ofModule(const Source& source, ModuleId module) {
  const Recording& recording = *source.recording;
  if (module == kNoModule) return {};
  const std::string name(source.stacks.text(recording.modules[module].name));
  const auto again = [name](const Source& later) {
    const std::vector<Module>& modules = later.recording->modules;
    const auto found = std::find_if(modules.begin() + 1, modules.end(),
                                    [&](const Module& each) { return later.stacks.text(each.name) == name; });
    return ofModule(later, found == modules.end() ? kNoModule : ModuleId(found - modules.begin()));
  };
  Selection selection = ofModules(source, std::span(&module, 1), moduleLabel(source, module));
  selection.module = module;
  selection.again = again;
  return selection;
}

Selection Selection::ofModules(const Source& source, std::span<const ModuleId> modules,
                               const QString& title) {
  const Recording& recording = *source.recording;
  std::vector<std::uint8_t> inside(recording.modules.size());
  for (const ModuleId id : modules) inside[id] = 1;
  for (ModuleId id(1); id < inside.size(); ++id) inside[id] |= inside[recording.modules[id].parent];
  return groupOf(
      source,
      maskWhere(source.device,
                [&](const Block& block) { return inside[recording.contexts[block.context].module]; }),
      {.title = title});
}

Selection Selection::ofHolder(const Source& source, HolderId holder) {
  if (holder == kNoHolder || holder >= source.recording->holders.size()) return {};
  // A holder keeps its id for the whole of a recording.
  return groupOf(source, blocksHeldBy(*source.recording, source.device, holder),
                 {.holder = holder,
                  .title = qt(pathOf(*source.recording, holder)),
                  .again = [holder](const Source& later) { return ofHolder(later, holder); }});
}

Selection Selection::carried(const Source& before, const Source& after) const {
  if (!lit || &before == &after) return *this;
  if (again) return again(after);
  const Continuation continuation(before, after);
  if (block != kNoBlock) return ofBlock(after, continuation.block(block));
  // The description's figures are out of date.
  return {.stack = continuation.stack(stack),
          .title = title,
          .lit = std::make_shared<BlockMask>(continuation.alike(*lit))};
}

QString moduleLabel(const Source& source, ModuleId module) {
  const Module& named = source.recording->modules[module];
  const QString name = qt(source.stacks.text(named.name).substr(0, 200));
  const QString className = qt(source.stacks.text(named.className).substr(0, 200));
  return name.isEmpty() || name == className ? className : QString("%1 (%2)").arg(name, className);
}

}  // namespace tidemark
