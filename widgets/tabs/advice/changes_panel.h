#pragma once

#include "core/findings/plan.h"
#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QLabel;

namespace tidemark {

/// The changes that would lower the peak. The timeline shows what the chosen ones would do together, and
/// lights their blocks.
class ChangesPanel : public Panel {
 public:
  explicit ChangesPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void showPlan();
  void showChosen();

  QLabel* caption_;
  QLabel* edits_;
  RowModel* model_;
  QTableView* table_;
  LatestJob forecastJob_;
  /// The plan points into the source.
  std::shared_ptr<const Source> source_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace tidemark
