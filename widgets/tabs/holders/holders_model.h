#pragma once

#include "core/analysis/holders/holder_tree.h"
#include "core/query/source.h"
#include "widgets/common/row_model.h"

namespace tidemark {

/// A tree of holders. An index's internal id is its node's place in that tree.
class HoldersModel : public QAbstractItemModel {
 public:
  using QAbstractItemModel::QAbstractItemModel;

  static const std::vector<Column>& columns();

  void setTree(std::shared_ptr<const Source> source, HolderTree tree);
  const std::shared_ptr<const Source>& source() const { return source_; }
  const HolderTree& tree() const { return tree_; }
  QModelIndex indexOf(std::size_t node) const;
  HolderId holderAt(const QModelIndex& index) const { return tree_.nodes[index.internalId()].total.holder; }

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return std::ssize(columns()); }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  std::shared_ptr<const Source> source_;
  HolderTree tree_;
};

}  // namespace tidemark
