#pragma once

#include <QAbstractTableModel>
#include <QColor>
#include <QTableView>
#include <QTreeView>

#include <functional>

namespace tidemark {

/// What a cell shows besides its text.
enum CellRole : std::uint16_t {
  /// From 0 to 1: a bar behind the text.
  ShareRole = Qt::UserRole,
  /// A QList<double>: a line instead of text.
  SparklineRole,
};

struct Cell {
  QString text;
  QString tip;
  QColor swatch;
  double share = 0;
  QList<double> sparkline;
  bool bold = false;

  QVariant forRole(int role) const;
};

struct Column {
  QString title;
  /// In characters; 0 takes the width that is left.
  int width = 0;
  bool numeric = false;
  /// A view hides it, the last first, rather than squeeze the columns that take the width that is left.
  bool optional = false;

  QVariant alignment() const {
    return static_cast<int>((numeric ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
  }
  QVariant header(int role) const;
};

/// A table whose cells are made when they are shown, so that millions of rows cost nothing.
class RowModel : public QAbstractTableModel {
 public:
  using CellAt = std::function<Cell(int row, int column)>;

  RowModel(std::vector<Column> columns, QObject* parent)
      : QAbstractTableModel(parent), columns(std::move(columns)) {}

  /// `cellAt` must own what it reads.
  void setRows(std::size_t count, CellAt cellAt);

  int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
  int columnCount(const QModelIndex& parent = {}) const override {
    return parent.isValid() ? 0 : std::ssize(columns);
  }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

  const std::vector<Column> columns;

 private:
  int rows_ = 0;
  CellAt cellAt_;
};

/// Views in the program's style: bars in cells, whole rows, and Copy.
QTableView* makeTable(RowModel* model, const QString& name);
QTreeView* makeTree(QAbstractItemModel* model, const std::vector<Column>& columns, const QString& name);

/// Calls `chosen` when the user moves to a row or clicks it, but not when showRow() does.
void onRowChosen(QAbstractItemView* view, const std::function<void(const QModelIndex&)>& chosen);
void showRow(QAbstractItemView* view, const QModelIndex& index);

}  // namespace tidemark
