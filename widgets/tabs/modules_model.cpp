#include "widgets/tabs/modules_model.h"

#include "core/analysis/modules/module_figures.h"
#include "core/analysis/modules/module_ranking.h"
#include "widgets/common/size_cell.h"

namespace tidemark {
namespace {

enum : std::uint8_t { NameColumn, ClassColumn, CallsColumn };

}  // namespace

const std::vector<Column>& ModulesModel::columns() {
  static const std::vector<Column> all = [] {
    std::vector<Column> made{
        {kModuleFigures[0].title, 26}, {kModuleFigures[1].title, 13}, {kModuleFigures[2].title, 5, true}};
    for (const ModuleFigure& figure : std::span(kModuleFigures).subspan(made.size()))
      made.push_back({figure.title, 10, true});
    return made;
  }();
  return all;
}

std::optional<Bytes> ModulesModel::figureOf(const ModuleRow& row, int column) const {
  return kModuleFigures[column].of(row, own_);
}

bool ModulesModel::setRows(std::vector<ModuleRow> rows, bool own) {
  const bool same = std::ranges::equal(rows, rows_, [](const ModuleRow& a, const ModuleRow& b) {
    return a.parent == b.parent && a.name == b.name;
  });
  if (same) {
    Q_EMIT layoutAboutToBeChanged();
  } else {
    beginResetModel();
  }
  rows_ = std::move(rows);
  own_ = own;
  children_.assign(rows_.size() + 1, {});
  places_.assign(rows_.size(), 0);
  std::ranges::fill(largest_, std::nullopt);
  for (std::size_t id = 1; id < rows_.size(); ++id) {
    places_[id] = static_cast<int>(children_[rows_[id].parent].size());
    children_[rows_[id].parent].push_back(id);
    if (!rows_[id].className.empty()) largest_[ClassColumn] = 0;
    for (int column = CallsColumn; column < std::ssize(kModuleFigures); ++column) {
      if (const auto figure = figureOf(rows_[id], column))
        largest_[column] = std::max(largest_[column].value_or(0), std::abs(*figure));
    }
  }
  if (same) {
    Q_EMIT layoutChanged();
  } else {
    endResetModel();
  }
  return same;
}

QModelIndex ModulesModel::indexOf(std::size_t module) const {
  return module == kNoModule || module >= rows_.size() ? QModelIndex()
                                                       : createIndex(places_[module], 0, module);
}

QModelIndex ModulesModel::indexOfModule(ModuleId module) const {
  if (rows_.empty() || rows_.back().members.empty()) return indexOf(module);
  return indexOf(
      std::ranges::find_if(rows_,
                           [&](const ModuleRow& row) { return std::ranges::contains(row.members, module); }) -
      rows_.begin());
}

QModelIndex ModulesModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, children_[parent.internalId()][row])
                                       : QModelIndex();
}

QModelIndex ModulesModel::parent(const QModelIndex& child) const {
  return child.isValid() ? indexOf(rows_[child.internalId()].parent) : QModelIndex();
}

int ModulesModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0 : static_cast<int>(children_[parent.internalId()].size());
}

QVariant ModulesModel::data(const QModelIndex& index, int role) const {
  const ModuleRow& row = rows_[index.internalId()];
  const int column = index.column();
  if (role == Qt::TextAlignmentRole) return columns()[column].alignment();
  if (role == kShownRole) return row.shown;
  if (column == NameColumn) {
    if (role == kSortRole) return index.row();  // the model's own order
    return Cell{qt(labelOf(row)), qt(row.name)}.forRole(role);
  }
  if (column == ClassColumn)
    return Cell{qt(row.className), qt(row.className)}.forRole(role == kSortRole ? Qt::DisplayRole : role);
  const std::optional<Bytes> figure = figureOf(row, column);
  if (role == kSortRole) return static_cast<qlonglong>(figure.value_or(std::numeric_limits<Bytes>::min()));
  if (!figure)
    return Cell{"–", "Not known: it did not run in this range, or the recording cannot tell"}.forRole(role);
  if (column == CallsColumn) return Cell{countText(*figure)}.forRole(role);
  Cell cell = sizeCell(*figure, *largest_[column]);
  const auto ofRow = kModuleFigures[column].ofRow;
  cell.share = ofRow == &ModuleRow::rssBefore || ofRow == &ModuleRow::rssAfter ? 0 : std::abs(cell.share);
  return cell.forRole(role);
}

QVariant ModulesModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  return role == Qt::ToolTipRole ? kModuleFigures[section].meaning : columns()[section].header(role);
}

}  // namespace tidemark
