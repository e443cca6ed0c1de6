#pragma once

#include "widgets/session/panel.h"

class QTextBrowser;

namespace tidemark {

/// The findings, each a link to its evidence; the counters; and what is alive at the cursor.
class SummaryPanel : public Panel {
  Q_OBJECT

 public:
  explicit SummaryPanel(Session& session);

 Q_SIGNALS:
  /// The session already points at the evidence; the tab that shows it should come up.
  void evidenceRequested(tidemark::Finding::Topic topic);
  void replayRequested();

 private:
  void refresh() override;
  void clear() override;
  void changeEvent(QEvent* event) override;
  void follow(const Finding& finding);

  QTextBrowser* text_;
  std::vector<Finding> findings_;
};

}  // namespace tidemark
