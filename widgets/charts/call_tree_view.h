#pragma once

#include <QAbstractItemModel>

#include "widgets/common/row_model.h"
#include "widgets/session/session.h"

namespace tidemark {

/// A tree with the source that names its frames.
struct SourcedTree {
  std::shared_ptr<const Source> source;
  CallTree tree;

  /// The node with the same path as one of another tree; the root if there is none.
  CallTree::NodeId counterpartOf(const SourcedTree& other, CallTree::NodeId node) const;
};

class CallTreeModel : public QAbstractItemModel {
 public:
  explicit CallTreeModel(QWidget* parent);

  /// Null empties it.
  void setTree(std::shared_ptr<const SourcedTree> tree);
  const std::shared_ptr<const SourcedTree>& tree() const { return tree_; }
  QModelIndex indexOf(CallTree::NodeId node) const;

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return std::ssize(columns); }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
    return columns[section].header(role);
  }

  const std::vector<Column> columns{
      {"Location"}, {"Bytes", 9, true}, {"Share", 7, true, true}, {"Blocks", 7, true, true}};

 private:
  const CallTree::Node& nodeAt(const QModelIndex& index) const {
    return tree_->tree.nodes[index.internalId()];
  }

  const QWidget* styled_;
  std::shared_ptr<const SourcedTree> tree_;
};

/// A call tree whose rows and the session's selection follow each other.
class CallTreeView : public QWidget {
 public:
  CallTreeView(Session& session, const QString& name);

  /// Branches that were open stay so. With `expand`, the heaviest are opened too.
  void setTree(std::shared_ptr<const SourcedTree> tree, bool expand = false);
  void showSelection();

 private:
  Session& session_;
  CallTreeModel* model_;
  QTreeView* view_;
  std::vector<CallTree::NodeId> open_;
};

}  // namespace tidemark
