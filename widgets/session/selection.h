#pragma once

#include <QString>

#include <functional>

#include "core/analysis/stacks/call_tree.h"
#include "core/query/source.h"

namespace tidemark {

/// What the user has picked: one allocation, or a group with a stack that is typical of it.
struct Selection {
  BlockId block = kNoBlock;
  StackId stack = kEmptyStack;
  ModuleId module = kNoModule;
  HolderId holder = kNoHolder;
  QString title;
  QString description;
  /// The blocks to light; null if nothing is selected.
  std::shared_ptr<const BlockMask> lit;
  /// Picks the same group in a later recording. Without it, that is the blocks with the same stacks.
  std::function<Selection(const Source&)> again;

  static Selection ofBlock(const Source& source, BlockId block);
  static Selection ofTrend(const Source& source, const Trend& trend);
  static Selection ofNode(const Source& source, const CallTree& tree, CallTree::NodeId node);
  static Selection ofSite(const Source& source, SiteId site, const QString& description);
  /// One of Source::mainLines().
  static Selection ofMainLine(const Source& source, FrameId line);
  static Selection ofBlocks(const Source& source, std::span<const BlockId> blocks, const QString& title);
  static Selection ofCategory(const Source& source, Category category);
  /// With its children.
  static Selection ofModule(const Source& source, ModuleId module);
  static Selection ofModules(const Source& source, std::span<const ModuleId> modules, const QString& title);

  /// With the holders within it.
  static Selection ofHolder(const Source& source, HolderId holder);

  /// The same choice in a later recording of the same process, whose analyses have ended.
  Selection carried(const Source& before, const Source& after) const;
};

/// "blocks.0.attn (Attention)".
QString moduleLabel(const Source& source, ModuleId module);

}  // namespace tidemark
