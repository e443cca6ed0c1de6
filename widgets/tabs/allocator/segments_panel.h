#pragma once

#include "widgets/charts/address_map.h"
#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QLabel;
class QTabWidget;

namespace tidemark {

/// The address map at the cursor, beside the events to step through and the replay of other settings.
class SegmentsPanel : public Panel {
 public:
  explicit SegmentsPanel(Session& session);

  void showWhatIf();

 private:
  void refresh() override;
  void clear() override;
  void showSelection() override { map_->showSelection(); }

  void goToNextOom();
  void offerVerdict();

  QLabel* caption_;
  QLabel* verdict_;
  QTabWidget* side_;
  QWidget* nextOom_;
  AddressMap* map_;
  RowModel* events_;
  QTableView* table_;
  bool firstLook_ = true;
  bool atOom_ = false;
};

}  // namespace tidemark
