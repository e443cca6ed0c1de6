#pragma once

#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QLabel;

namespace tidemark {

/// Leaks, then growing blocks and likely cycles; beneath them, what is never freed.
class LeaksPanel : public Panel {
 public:
  explicit LeaksPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override;

  QLabel* verdict_;
  RowModel* model_;
  QTableView* table_;
  /// Each with the name of its kind.
  std::vector<std::pair<const Trend*, QString>> rows_;
};

}  // namespace tidemark
