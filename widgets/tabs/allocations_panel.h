#pragma once

#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QCheckBox;
class QLabel;

namespace tidemark {

/// One row for each block in scope, or in the whole recording. Sorting happens in the background.
class AllocationsPanel : public Panel {
 public:
  explicit AllocationsPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override;

  QLabel* caption_;
  QCheckBox* everything_;
  RowModel* model_;
  QTableView* table_;
  std::shared_ptr<const Source> source_;
  std::vector<BlockId> rows_;
};

}  // namespace tidemark
