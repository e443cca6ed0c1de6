#include "widgets/charts/flame_graph.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

#include <ranges>

#include "widgets/common/qt_text.h"

namespace tidemark {

using NodeId = CallTree::NodeId;

FlameGraph::FlameGraph(Session& session) : session_(session) {
  setObjectName("flame");
  setAccessibleName("Flame graph");
  setFocusPolicy(Qt::StrongFocus);
}

void FlameGraph::setTree(std::shared_ptr<const SourcedTree> tree, std::vector<Bytes> growth) {
  const std::shared_ptr<const SourcedTree> before = std::exchange(tree_, std::move(tree));
  const auto kept = [&](NodeId node) {
    return before && tree_ ? tree_->counterpartOf(*before, node) : CallTree::kRoot;
  };
  growth_ = std::move(growth);
  current_ = kept(current_);
  zoomTo(kept(zoomed_));
  showSelection();
}

void FlameGraph::showSelection() {
  const Selection& selection = session_.selection();
  if (!isOfSession() || (selection.lit && selection.block == kNoBlock)) return;
  current_ = nodeOfSite(*tree_->source, tree_->tree, selection.stack);
  update();
}

void FlameGraph::layOut() {
  boxes_.clear();
  if (!tree_) return;
  const std::vector<CallTree::Node>& nodes = tree_->tree.nodes;
  const double rowHeight = fontMetrics().height() + 5;
  std::vector<NodeId> callers{zoomed_};
  while (callers.back() != CallTree::kRoot) callers.push_back(nodes[callers.back()].parent);
  for (const NodeId node : callers | std::views::reverse) {
    boxes_.push_back({node, QRectF(0, static_cast<double>(boxes_.size()) * rowHeight, width(), rowHeight)});
  }
  const double scale = width() / static_cast<double>(std::max<Bytes>(nodes[zoomed_].bytes, 1));
  for (std::size_t i = boxes_.size() - 1; i < boxes_.size(); ++i) {
    QPointF corner = boxes_[i].area.bottomLeft();
    for (const NodeId child : nodes[boxes_[i].node].children) {
      const double boxWidth = static_cast<double>(nodes[child].bytes) * scale;
      if (boxWidth < 1) break;
      boxes_.push_back({child, QRectF(corner, QSizeF(boxWidth, rowHeight))});
      corner.rx() += boxWidth;
    }
  }
  setMinimumHeight(qCeil(boxes_.back().area.bottom()));
}

QRectF FlameGraph::boxOf(NodeId node) const {
  const auto box = std::ranges::find(boxes_, node, &Box::node);
  return box == boxes_.end() ? QRectF() : box->area;
}

const FlameGraph::Box* FlameGraph::boxAt(QPointF point) const {
  const auto box = std::ranges::find_if(boxes_, [&](const Box& each) { return each.area.contains(point); });
  return box == boxes_.end() ? nullptr : &*box;
}

QString FlameGraph::label(NodeId node) const {
  const CallTree::Node& shown = tree_->tree.nodes[node];
  return (node == CallTree::kRoot ? "All" : qt(tree_->source->sites.label(shown.frame))) + "  " +
         bytesText(shown.bytes) +
         (growth_.empty() || growth_[node] == 0 ? "" : "  (" + qt(formatChange(growth_[node])) + ")");
}

QColor FlameGraph::colorOf(NodeId node, const Theme& theme) const {
  const CallTree::Node& shown = tree_->tree.nodes[node];
  const QColor plain = Theme::mix(theme.background, theme.text, 0.16);
  if (!growth_.empty()) {
    const Bytes change = std::abs(growth_[node]);
    if (change == 0) return plain;
    const double share = static_cast<double>(change) / static_cast<double>(std::max(shown.bytes, change));
    return Theme::mix(plain, growth_[node] > 0 ? theme.danger : theme.link, 0.15 + (0.45 * share));
  }
  const bool colored = tree_->source->sites.kind(shown.frame) == FrameKind::Own ||
                       (node != CallTree::kRoot && StackTable::isPlaceholder(shown.frame));
  return colored ? theme.site(*tree_->source, shown.frame) : plain;
}

void FlameGraph::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  for (const auto& [node, area] : boxes_) {
    if (!area.intersects(event->rect())) continue;
    const QRectF box = area.adjusted(0, 0, area.width() > 2 ? -1 : 0, -1);
    const bool current = node == current_ && node != CallTree::kRoot;
    const QColor fill = current ? theme.accent : colorOf(node, theme);
    painter.fillRect(box, fill);
    if (box.width() < 30) continue;
    painter.setPen(Theme::textOn(fill));
    painter.drawText(
        box.adjusted(4, 0, -2, 0), Qt::AlignVCenter | Qt::TextSingleLine,
        fontMetrics().elidedText(label(node), Qt::ElideRight, static_cast<int>(box.width()) - 6));
  }
}

void FlameGraph::resizeEvent(QResizeEvent* /*event*/) {
  layOut();
}

bool FlameGraph::event(QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride && zoomed_ != CallTree::kRoot &&
      static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
    event->accept();
  }
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Box* box = boxAt(help->pos());
  QToolTip::showText(help->globalPos(), box ? plainTip(label(box->node)) : QString(), this);
  return true;
}

void FlameGraph::choose(NodeId node) {
  current_ = node;
  update();
  if (node == CallTree::kRoot || !isOfSession()) return session_.select({});
  session_.select(Selection::ofNode(*tree_->source, tree_->tree, node));
}

void FlameGraph::zoomTo(NodeId node) {
  zoomed_ = node;
  layOut();
  update();
}

void FlameGraph::mousePressEvent(QMouseEvent* event) {
  if (const Box* box = boxAt(event->position())) choose(box->node);
}

void FlameGraph::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const Box* box = boxAt(event->position())) zoomTo(box->node);
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
  if (!tree_) return;
  const CallTree::Node& node = tree_->tree.nodes[current_];
  const auto chooseAmong = [&](std::span<const NodeId> nodes, std::size_t row) {
    if (row < nodes.size()) choose(nodes[row]);
  };
  switch (event->key()) {
    case Qt::Key_Up: return choose(node.parent);
    case Qt::Key_Down: return chooseAmong(node.children, 0);
    case Qt::Key_Left: return chooseAmong(tree_->tree.nodes[node.parent].children, node.row - 1);
    case Qt::Key_Right: return chooseAmong(tree_->tree.nodes[node.parent].children, node.row + 1);
    case Qt::Key_Return:
    case Qt::Key_Enter: return zoomTo(current_);
    case Qt::Key_Escape: return zoomTo(CallTree::kRoot);
    default: QWidget::keyPressEvent(event);
  }
}

}  // namespace tidemark
