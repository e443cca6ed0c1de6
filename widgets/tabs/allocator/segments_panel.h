#pragma once

#include "widgets/charts/address_map.h"
#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QLabel;

namespace tidemark {

/// The address map at the cursor, beside the events to step through.
class SegmentsPanel : public Panel {
 public:
  explicit SegmentsPanel(Session& session);

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override { map_->showSelection(); }

  void goToNextOom();

  QLabel* caption_;
  QLabel* verdict_;
  QWidget* nextOom_;
  AddressMap* map_;
  RowModel* events_;
  QTableView* table_;
  bool firstLook_ = true;
};

}  // namespace tidemark
