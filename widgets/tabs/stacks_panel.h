#pragma once

#include "widgets/charts/flame_graph.h"
#include "widgets/session/panel.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QStackedWidget;

namespace tidemark {

/// The blocks in scope by stack: top-down, bottom-up or as a flame graph.
class StacksPanel : public Panel {
 public:
  explicit StacksPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override;

  QLabel* caption_;
  QComboBox* shape_;
  QCheckBox* plumbing_;
  QStackedWidget* pages_;
  CallTreeView* tree_;
  FlameGraph* flame_;
};

}  // namespace tidemark
