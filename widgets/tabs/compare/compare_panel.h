#pragma once

#include <QTimer>

#include "core/findings/comparison.h"
#include "widgets/common/row_model.h"
#include "widgets/session/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace tidemark {

class FlameGraph;
class LevelChart;

/// What changed from a baseline to the open recording, or from one part of that to another.
class ComparePanel : public Panel {
  Q_OBJECT

 public:
  explicit ComparePanel(Session& session);

  /// It is read once the tab is shown. With no `loader`, the open recording is its own baseline.
  void setBaseline(const QString& name, Session::Loader loader);

 Q_SIGNALS:
  void baselineRequested();

 private:
  QWidget* makeControls();
  QLineEdit* makeRangeEdit(const QString& name);
  void refresh() override;
  void clear() override;
  void showSelection() override;
  void loadBaseline();
  void showProblem(const QString& message);
  void showChanges();
  void showFlameGraph();
  const std::vector<Change>& changes() const;
  void select(const Change& change);

  Session::Loader loader_;
  std::shared_ptr<const Recording> baseline_;
  LatestJob loading_;
  QTimer loadingTimer_;
  std::shared_ptr<const Comparison> comparison_;

  QPushButton* baselineButton_;
  QPushButton* forget_;
  Both<QLineEdit*> ranges_;
  QComboBox* grouping_;
  QComboBox* side_;
  QLabel* caption_;
  LevelChart* chart_;
  RowModel* model_;
  QTableView* table_;
  FlameGraph* flame_;
};

}  // namespace tidemark
