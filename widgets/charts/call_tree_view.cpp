#include "widgets/charts/call_tree_view.h"

#include <QBoxLayout>
#include <QScrollBar>

#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"

namespace tidemark {

CallTree::NodeId SourcedTree::counterpartOf(const SourcedTree& other, CallTree::NodeId node) const {
  const auto identity = [](const SourcedTree& owner, CallTree::NodeId id) {
    const StackTable& stacks = owner.source->stacks;
    const FrameId frame = owner.tree.nodes[id].frame;
    return std::tuple(stacks.frame(frame).line, stacks.function(frame), stacks.file(frame));
  };
  std::vector<CallTree::NodeId> path;
  for (; node != CallTree::kRoot; node = other.tree.nodes[node].parent) path.push_back(node);
  for (const CallTree::NodeId wanted : path | std::views::reverse) {
    const std::span children = tree.nodes[node].children;
    const auto child = std::ranges::find(children, identity(other, wanted),
                                         [&](CallTree::NodeId id) { return identity(*this, id); });
    if (child == children.end()) return CallTree::kRoot;
    node = *child;
  }
  return node;
}

CallTreeModel::CallTreeModel(QWidget* parent) : QAbstractItemModel(parent), styled_(parent) {}

void CallTreeModel::setTree(std::shared_ptr<const SourcedTree> tree) {
  beginResetModel();
  tree_ = std::move(tree);
  endResetModel();
}

QModelIndex CallTreeModel::indexOf(CallTree::NodeId node) const {
  return node == CallTree::kRoot ? QModelIndex()
                                 : createIndex(static_cast<int>(tree_->tree.nodes[node].row), 0, node);
}

QModelIndex CallTreeModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, nodeAt(parent).children[row])
                                       : QModelIndex();
}

QModelIndex CallTreeModel::parent(const QModelIndex& child) const {
  return child.isValid() ? indexOf(nodeAt(child).parent) : QModelIndex();
}

int CallTreeModel::rowCount(const QModelIndex& parent) const {
  return tree_ && parent.column() <= 0 ? static_cast<int>(nodeAt(parent).children.size()) : 0;
}

QVariant CallTreeModel::data(const QModelIndex& index, int role) const {
  if (role == Qt::TextAlignmentRole) return columns[index.column()].alignment();
  const CallTree::Node& node = nodeAt(index);
  const Source& source = *tree_->source;
  const Bytes total = std::max<Bytes>(tree_->tree.root().bytes, 1);
  Cell cell;
  if (index.column() == 0) {
    cell.text = qt(source.sites.label(node.frame));
    cell.tip = qt(source.sites.location(node.frame));
    cell.bold = source.sites.kind(node.frame) == FrameKind::Own;
    // Only a site has a colour in the timeline.
    const bool isSite = source.sites.of(heaviestStack(tree_->tree, index.internalId())) == node.frame;
    if (role == Qt::DecorationRole)
      cell.swatch = isSite ? Theme(styled_->palette()).site(source, node.frame) : Qt::transparent;
  } else if (index.column() == 1) {
    cell = {bytesText(node.bytes), countText(node.bytes) + " bytes requested"};
  } else if (index.column() == 2) {
    cell = {.text = qt(formatShare(node.bytes, total)),
            .share = static_cast<double>(node.bytes) / static_cast<double>(total)};
  } else {
    cell.text = countText(node.count);
  }
  return cell.forRole(role);
}

CallTreeView::CallTreeView(Session& session, const QString& name)
    : session_(session), model_(new CallTreeModel(this)), view_(makeTree(model_, model_->columns, name)) {
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(view_);
  connect(view_, &QTreeView::expanded, this,
          [this](const QModelIndex& index) { open_.push_back(index.internalId()); });
  connect(view_, &QTreeView::collapsed, this,
          [this](const QModelIndex& index) { std::erase(open_, index.internalId()); });
  onRowChosen(view_, [this](const QModelIndex& index) {
    const auto& [source, tree] = *model_->tree();
    session_.select(*source, Selection::ofNode(*source, tree, index.internalId()));
  });
}

void CallTreeView::setTree(std::shared_ptr<const SourcedTree> tree, bool expand) {
  const std::shared_ptr<const SourcedTree> before = model_->tree();
  const std::vector<CallTree::NodeId> open = std::exchange(open_, {});
  const QModelIndex current = view_->selectionModel()->selectedRows().value(0);
  const auto currentNode = static_cast<CallTree::NodeId>(current.internalId());
  const int scrolled = view_->verticalScrollBar()->value();
  model_->setTree(std::move(tree));
  if (!model_->tree()) return;
  if (before) {
    for (const CallTree::NodeId node : open)
      view_->expand(model_->indexOf(model_->tree()->counterpartOf(*before, node)));
  }
  const CallTree& shown = model_->tree()->tree;
  constexpr int kMostOpened = 60;
  std::vector<CallTree::NodeId> pending{CallTree::kRoot};
  for (int opened = 0; expand && !pending.empty() && opened < kMostOpened; ++opened) {
    const CallTree::NodeId node = pending.back();
    pending.pop_back();
    view_->expand(model_->indexOf(node));
    for (const CallTree::NodeId child : shown.nodes[node].children) {
      if (4 * shown.nodes[child].bytes >= shown.root().bytes) pending.push_back(child);
    }
  }
  if (before && session_.lit())
    showRow(view_, model_->indexOf(model_->tree()->counterpartOf(*before, currentNode)));
  view_->doItemsLayout();
  view_->verticalScrollBar()->setValue(scrolled);
  showSelection();
}

void CallTreeView::showSelection() {
  const Selection& selection = session_.selection();
  if (!model_->tree() || model_->tree()->source.get() != &session_.source() ||
      (selection.lit && selection.block == kNoBlock))
    return;
  showRow(view_, model_->indexOf(nodeOfSite(*model_->tree()->source, model_->tree()->tree, selection.stack)));
}

}  // namespace tidemark
