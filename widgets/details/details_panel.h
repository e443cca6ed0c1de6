#pragma once

#include "widgets/common/row_model.h"
#include "widgets/details/source_pane.h"
#include "widgets/session/panel.h"

class QSplitter;
class QTabBar;
class QTextEdit;

namespace tidemark {

/// The selection's facts, the stacks that allocated and freed it, and the source of one of their frames.
class DetailsPanel : public Panel {
 public:
  explicit DetailsPanel(Session& session);

  QSize sizeHint() const override { return {330, 400}; }

 private:
  void refresh() override;
  void clear() override;
  void clearStack();
  void showStack();
  void showFrame(FrameId frame);
  void copy() const;

  QLabel* hint_;
  QSplitter* content_;
  QTextEdit* facts_;
  QTabBar* which_;
  RowModel* model_;
  QTableView* stack_;
  SourcePane* source_;
  Selection shown_;
  /// Of the selection whose stack is listed.
  QString stackTitle_;
  std::vector<FrameId> frames_;
};

}  // namespace tidemark
