#pragma once

#include "widgets/charts/call_tree_view.h"
#include "widgets/session/panel.h"

class QLabel;

namespace tidemark {

/// What the blocks in scope are for, and the sites that they come from.
class ScopePanel : public Panel {
 public:
  explicit ScopePanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override { sites_->showSelection(); }
  void showBreakdown(const Breakdown& breakdown);

  QLabel* caption_;
  QLabel* categories_;
  CallTreeView* sites_;
};

}  // namespace tidemark
