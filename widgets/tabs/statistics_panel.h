#pragma once

#include "widgets/session/panel.h"

class QComboBox;
class QPushButton;
class QSplitter;
class QTableView;

namespace tidemark {

class StatisticsPlot;

/// The counters of a trainer's log or statistics file, as a plot and a table.
class StatisticsPanel : public Panel {
  Q_OBJECT

 public:
  explicit StatisticsPanel(Session& session);

 Q_SIGNALS:
  void snapshotRequested(const QString& path);

 protected:
  void refresh() override;
  void clear() override;

 private:
  void showCounter();
  void chooseRow(int row);

  std::shared_ptr<const Recording> recording_;
  QComboBox* counters_;
  std::array<QPushButton*, 2> snapshots_;
  QSplitter* splitter_;
  StatisticsPlot* plot_;
  QTableView* table_ = nullptr;
};

}  // namespace tidemark
