#pragma once

#include "widgets/session/panel.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace tidemark {

class BatchPlot;

/// Which batch fits, from the open recording and another of the same job.
class BatchPanel : public Panel {
  Q_OBJECT

 public:
  explicit BatchPanel(Session& session);

  void setOther(const QString& title, Session::Loader loader);

 Q_SIGNALS:
  void otherRequested();

 private:
  void refresh() override;
  void clear() override;
  void showProblem(const QString& message);

  QSpinBox* size_;
  QPushButton* choose_;
  QSpinBox* otherSize_;
  QLineEdit* limit_;
  QLabel* verdict_;
  BatchPlot* plot_;
  LatestJob loading_;
  QString otherTitle_;
  std::shared_ptr<const Recording> other_;
};

}  // namespace tidemark
