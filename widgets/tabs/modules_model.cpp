#include "widgets/tabs/modules_model.h"

#include "widgets/common/size_cell.h"

namespace tidemark {
namespace {

struct Figure {
  const char* title;
  const char* meaning;
  /// One of the two.
  std::optional<Bytes> ModuleCost::* ofCost = nullptr;
  std::optional<Bytes> ModuleRow::* ofRow = nullptr;
};

enum : std::uint8_t { NameColumn, ClassColumn, CallsColumn };

constexpr std::array kFigures{
    Figure{"Module", "As in named_modules()"},
    Figure{"Class", "Its class"},
    Figure{"Calls", "Calls of its forward pass", nullptr, &ModuleRow::calls},
    Figure{"Saved", "saved_bytes: every tensor saved for backward that is not a parameter",
           &ModuleCost::saved},
    Figure{"Activations",
           "activation_bytes: the most distinct storage behind those at one time, without the parameters'",
           &ModuleCost::activation},
    Figure{"RSS Δ", "The change in the process's resident memory during its forward calls",
           &ModuleCost::rssDelta},
    Figure{"Forward Δ", "The change in allocated bytes during its forward calls", &ModuleCost::forwardDelta},
    Figure{"Fwd peak", "The most that allocated bytes rose in one forward call, with its children", nullptr,
           &ModuleRow::forwardPeak},
    Figure{"Backward Δ", "The change in allocated bytes during its part of the backward pass",
           &ModuleCost::backwardDelta},
    Figure{"Bwd peak", "The most that allocated bytes rose in that part, with its children", nullptr,
           &ModuleRow::backwardPeak},
    Figure{"Parameters", "The bytes of its parameters; under FSDP, of this rank's shards",
           &ModuleCost::parameters},
    Figure{"Held at peak", "What it allocated that is alive at the peak of the range",
           &ModuleCost::heldAtPeak},
    Figure{"Allocated", "All that it allocated in the range, freed or not", &ModuleCost::allocated},
    Figure{"RSS before", "Resident memory before its first call", nullptr, &ModuleRow::rssBefore},
    Figure{"RSS after", "Resident memory after its last call", nullptr, &ModuleRow::rssAfter}};

}  // namespace

const std::vector<Column>& ModulesModel::columns() {
  static const std::vector<Column> all = [] {
    std::vector<Column> made{{kFigures[0].title, 26}, {kFigures[1].title, 13}, {kFigures[2].title, 5, true}};
    for (const Figure& figure : std::span(kFigures).subspan(made.size()))
      made.push_back({figure.title, 10, true});
    return made;
  }();
  return all;
}

std::optional<Bytes> ModulesModel::figureOf(const ModuleRow& row, int column) const {
  const Figure& figure = kFigures[column];
  if (figure.ofCost) return (own_ ? row.own : row.inclusive).*figure.ofCost;
  return figure.ofRow ? row.*figure.ofRow : std::nullopt;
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
    for (int column = CallsColumn; column < std::ssize(kFigures); ++column) {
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
    return Cell{row.name.empty() ? "(model)" : qt(row.name), qt(row.name)}.forRole(role);
  }
  if (column == ClassColumn)
    return Cell{qt(row.className), qt(row.className)}.forRole(role == kSortRole ? Qt::DisplayRole : role);
  const std::optional<Bytes> figure = figureOf(row, column);
  if (role == kSortRole) return static_cast<qlonglong>(figure.value_or(std::numeric_limits<Bytes>::min()));
  if (!figure)
    return Cell{"–", "Not known: it did not run in this range, or the recording cannot tell"}.forRole(role);
  if (column == CallsColumn) return Cell{countText(*figure)}.forRole(role);
  Cell cell = sizeCell(*figure, *largest_[column]);
  const auto ofRow = kFigures[column].ofRow;
  cell.share = ofRow == &ModuleRow::rssBefore || ofRow == &ModuleRow::rssAfter ? 0 : std::abs(cell.share);
  return cell.forRole(role);
}

QVariant ModulesModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  return role == Qt::ToolTipRole ? kFigures[section].meaning : columns()[section].header(role);
}

}  // namespace tidemark
