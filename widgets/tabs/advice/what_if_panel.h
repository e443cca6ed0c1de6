#pragma once

#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QLabel;
class QLineEdit;
class QPushButton;

namespace tidemark {

/// The recording replayed under the usual allocator settings, or the user's. While it is shown, the timeline
/// has the reserved line of the chosen row.
class WhatIfPanel : public Panel {
 public:
  explicit WhatIfPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override { choose(table_->currentIndex().row()); }
  void hideEvent(QHideEvent* event) override;
  void showResult(const std::shared_ptr<const WhatIf>& result);
  void choose(int row);

  QLineEdit* conf_;
  QLineEdit* limit_;
  QPushButton* copy_;
  QLabel* verdict_;
  RowModel* model_;
  QTableView* table_;
  std::shared_ptr<const WhatIf> result_;
  /// The source, settings and limit that `result_` answers.
  std::tuple<std::shared_ptr<const Source>, QString, QString> question_;
};

}  // namespace tidemark
