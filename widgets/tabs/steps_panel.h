#pragma once

#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QLabel;

namespace tidemark {

/// The peaks of each step. Choosing one selects its range; activating it zooms there.
class StepsPanel : public Panel {
  Q_OBJECT

 public:
  explicit StepsPanel(Session& session);

 Q_SIGNALS:
  void filterRequested(const QString& term);

 private:
  void refresh() override;
  void clear() override { model_->setRows(0, {}); }
  void showSelection() override;

  QLabel* caption_;
  RowModel* model_;
  QTableView* table_;
};

}  // namespace tidemark
