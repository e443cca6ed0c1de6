#pragma once

#include <QWidget>

#include "widgets/charts/call_tree_view.h"
#include "widgets/common/theme.h"

namespace tidemark {

/// A top-down tree as nested boxes, callers above. Click selects, double-click or Enter zooms.
class FlameGraph : public QWidget {
  Q_OBJECT

 public:
  explicit FlameGraph(Session& session);

  /// With `growth`, by node, boxes are red where memory grew and blue where it shrank.
  void setTree(std::shared_ptr<const SourcedTree> tree, std::vector<Bytes> growth = {});
  void showSelection();
  /// Empty if the node is not drawn.
  QRectF boxOf(CallTree::NodeId node) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  bool event(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Box {
    CallTree::NodeId node;
    QRectF area;
  };

  void layOut();
  void choose(CallTree::NodeId node);
  void zoomTo(CallTree::NodeId node);
  const Box* boxAt(QPointF point) const;
  QString label(CallTree::NodeId node) const;
  QColor colorOf(CallTree::NodeId node, const Theme& theme) const;
  /// The tree may be that of a recording that the session's is compared with.
  bool isOfSession() const { return tree_ && tree_->source.get() == &session_.source(); }

  Session& session_;
  std::shared_ptr<const SourcedTree> tree_;
  std::vector<Bytes> growth_;
  std::vector<Box> boxes_;
  CallTree::NodeId zoomed_ = CallTree::kRoot;
  CallTree::NodeId current_ = CallTree::kRoot;
};

}  // namespace tidemark
