#include "widgets/tabs/holders/holders_model.h"

#include "widgets/common/size_cell.h"

namespace tidemark {

const std::vector<Column>& HoldersModel::columns() {
  static const std::vector<Column> all{
      {"Holder"}, {"Requested", 16, true}, {"Blocks", 8, true}, {"More a step", 14, true}};
  return all;
}

void HoldersModel::setTree(std::shared_ptr<const Source> source, HolderTree tree) {
  beginResetModel();
  source_ = std::move(source);
  tree_ = std::move(tree);
  endResetModel();
}

QModelIndex HoldersModel::indexOf(std::size_t node) const {
  if (node == 0) return {};
  const std::vector<std::size_t>& siblings = tree_.nodes[tree_.nodes[node].parent].children;
  return createIndex(static_cast<int>(std::ranges::find(siblings, node) - siblings.begin()), 0, node);
}

QModelIndex HoldersModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent)
             ? createIndex(row, column, tree_.nodes[parent.internalId()].children[row])
             : QModelIndex();
}

QModelIndex HoldersModel::parent(const QModelIndex& child) const {
  return indexOf(tree_.nodes[child.internalId()].parent);
}

int HoldersModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0 : static_cast<int>(tree_.nodes[parent.internalId()].children.size());
}

QVariant HoldersModel::data(const QModelIndex& index, int role) const {
  if (role == Qt::TextAlignmentRole) return columns()[index.column()].alignment();
  const HolderTree::Node& node = tree_.nodes[index.internalId()];
  const HolderTree::Node& root = tree_.nodes[0];
  switch (index.column()) {
    case 0: {
      const std::string path = pathOf(*source_->recording, node.total.holder);
      const std::size_t above = pathOf(*source_->recording, tree_.nodes[node.parent].total.holder).size();
      return Cell{.text = qt(path.substr(above)), .tip = qt(path), .bold = node.bytesPerStep > 0}.forRole(
          role);
    }
    case 1: return sizeCell(node.total.bytes, root.total.bytes).forRole(role);
    case 2: return Cell{countText(node.total.count)}.forRole(role);
    default:
      return (node.bytesPerStep > 0 ? sizeCell(node.bytesPerStep, root.bytesPerStep) : Cell()).forRole(role);
  }
}

QVariant HoldersModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  return columns()[section].header(role);
}

}  // namespace tidemark
