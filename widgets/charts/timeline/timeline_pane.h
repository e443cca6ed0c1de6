#pragma once

#include <QWidget>

#include "widgets/charts/timeline/viewport.h"
#include "widgets/session/session.h"

class QComboBox;
class QLabel;

namespace tidemark {

/// The timeline with its overview, its options and the counters at the cursor.
class TimelinePane : public QWidget {
  Q_OBJECT

 public:
  explicit TimelinePane(Session& session);

 private:
  void changeEvent(QEvent* event) override;
  void offerOptions();
  void addZoomActions();
  void showLegend();
  void selectEntry(const QString& key);
  void showCursor();

  Session& session_;
  Viewport* viewport_;
  QLabel* readout_;
  QComboBox* colors_;
  QComboBox* axis_;
  QLabel* legend_;
};

}  // namespace tidemark
