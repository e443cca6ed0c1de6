#pragma once

#include <QAbstractItemModel>

#include "core/analysis/modules/module_costs.h"
#include "widgets/common/row_model.h"

namespace tidemark {

/// The model's tree or a ranking, with one figure to a column. An index's internal id is its place among the
/// rows.
class ModulesModel : public QAbstractItemModel {
 public:
  static constexpr int kSortRole = Qt::UserRole + 100;
  /// False for a row that the filter hides.
  static constexpr int kShownRole = kSortRole + 1;

  using QAbstractItemModel::QAbstractItemModel;

  static const std::vector<Column>& columns();

  /// If the modules are the same, the view keeps what is open and chosen. Returns whether they are.
  bool setRows(std::vector<ModuleRow> rows, bool own);
  const ModuleRow& rowOf(std::size_t module) const { return rows_[module]; }
  /// In a ranking, that of its group.
  QModelIndex indexOfModule(ModuleId module) const;
  /// Whether the recording tells it for any module.
  bool knows(int column) const { return column == 0 || largest_[column].has_value(); }

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return std::ssize(columns()); }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  QModelIndex indexOf(std::size_t module) const;
  std::optional<Bytes> figureOf(const ModuleRow& row, int column) const;

  std::vector<ModuleRow> rows_;
  std::vector<std::vector<std::size_t>> children_{1};
  std::vector<int> places_;
  std::vector<std::optional<Bytes>> largest_ = std::vector<std::optional<Bytes>>(columns().size());
  bool own_ = false;
};

}  // namespace tidemark
