#pragma once

#include "widgets/session/panel.h"
#include "widgets/tabs/holders/holders_model.h"

class QLabel;

namespace tidemark {

/// The variables that hold the blocks in scope, as a tree of paths.
class HoldersPanel : public Panel {
 public:
  explicit HoldersPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override;
  void showTree(std::shared_ptr<const Source> source, HolderTree tree);

  QLabel* caption_;
  HoldersModel* model_;
  QTreeView* tree_;
  /// What the user has opened or closed. The rest is open if it grows.
  HashMap<HolderId, bool> isOpen_;
};

}  // namespace tidemark
