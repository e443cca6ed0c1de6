#include "widgets/common/row_model.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"

namespace tidemark {
namespace {

constexpr const char* kShowingRow = "showingRow";

class CellDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    QColor color = selected ? option.palette.color(QPalette::HighlightedText) : Theme(option.palette).link;
    const QRectF area = option.rect.adjusted(2, 3, -2, -3);
    painter->save();
    if (const auto values = index.data(SparklineRole).value<QList<double>>(); values.size() > 1) {
      const double top = std::max(*std::ranges::max_element(values), 1.0);
      QPolygonF line;
      for (qsizetype i = 0; i < values.size(); ++i) {
        const double along = static_cast<double>(i) / static_cast<double>(values.size() - 1);
        line << QPointF(area.left() + (area.width() * along),
                        area.bottom() - (area.height() * values[i] / top));
      }
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setPen(QPen(color, 1.5));
      painter->drawPolyline(line);
    }
    color.setAlpha(60);
    painter->fillRect(
        QRectF(area.topLeft(), QSizeF(area.width() * index.data(ShareRole).toDouble(), area.height())),
        color);
    painter->restore();
  }
};

int widthOf(const Column& column, const QWidget& view) {
  constexpr int kLeastFlexible = 20;
  return 16 +
         ((column.width > 0 ? column.width : kLeastFlexible) * view.fontMetrics().horizontalAdvance('0'));
}

template <class View>
class List : public View {
 public:
  explicit List(std::vector<Column> columns) : columns_(std::move(columns)) {}

 private:
  void resizeEvent(QResizeEvent* event) override {
    // Not the viewport's width, which a scroll bar changes.
    int spare = this->width() - this->verticalScrollBar()->sizeHint().width();
    for (const Column& column : columns_) spare -= column.optional ? 0 : widthOf(column, *this);
    for (int i = 0; i < std::ssize(columns_); ++i) {
      if (!columns_[i].optional) continue;
      spare -= widthOf(columns_[i], *this);
      this->setColumnHidden(i, spare < 0);
    }
    View::resizeEvent(event);
  }

  /// With the focus comes a current row but no chosen one, so the first Down or Enter chooses that row.
  void keyPressEvent(QKeyEvent* event) override {
    const bool chooses = event->key() == Qt::Key_Down || event->key() == Qt::Key_Return;
    if (!chooses || this->selectionModel()->hasSelection()) return View::keyPressEvent(event);
    const QModelIndex current = this->currentIndex();
    this->setCurrentIndex(current.isValid() ? current : this->model()->index(0, 0));
  }

  std::vector<Column> columns_;
};

/// A spreadsheet would run a pasted cell that starts like a formula.
QString asPastedCell(QString text) {
  static const QRegularExpression kBreaks(R"([\x00-\x1f"])");
  static const QRegularExpression kFormula(R"(^\s*[=+\-@])");
  text.replace(kBreaks, " ");
  return text.contains(kFormula) ? "'" + text : text;
}

void applyStyle(QAbstractItemView* view, QHeaderView* header, const std::vector<Column>& columns,
                const QString& name) {
  view->setObjectName(name);
  view->setAccessibleName(name);
  view->setItemDelegate(new CellDelegate(view));
  view->setSelectionBehavior(QAbstractItemView::SelectRows);
  view->setSelectionMode(QAbstractItemView::SingleSelection);
  view->setTabKeyNavigation(false);
  view->setIconSize({10, 10});
  header->setStretchLastSection(false);
  header->setHighlightSections(false);
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].width == 0) header->setSectionResizeMode(i, QHeaderView::Stretch);
    if (columns[i].width > 0) header->resizeSection(i, widthOf(columns[i], *view));
  }
  QAction* copy = view->addAction("Copy row", QKeySequence::Copy, view, [view] {
    QStringList cells;
    for (int column = 0; column < view->model()->columnCount(); ++column) {
      cells << asPastedCell(view->currentIndex().siblingAtColumn(column).data().toString());
    }
    QApplication::clipboard()->setText(cells.join('\t'));
  });
  copy->setShortcutContext(Qt::WidgetShortcut);
  view->setContextMenuPolicy(Qt::ActionsContextMenu);
}

}  // namespace

QVariant Cell::forRole(int role) const {
  switch (role) {
    case Qt::DisplayRole: return text;
    case Qt::ToolTipRole: return tip.isEmpty() ? QVariant() : plainTip(tip);
    case Qt::DecorationRole: return swatch.isValid() ? swatch : QVariant();
    case ShareRole: return share;
    case SparklineRole: return QVariant::fromValue(sparkline);
    case Qt::FontRole: {
      QFont font;
      font.setBold(true);
      return bold ? font : QVariant();
    }
    default: return {};
  }
}

QVariant Column::header(int role) const {
  if (role == Qt::TextAlignmentRole) return alignment();
  return role == Qt::DisplayRole ? title : QVariant();
}

void RowModel::setRows(std::size_t count, CellAt cellAt) {
  beginResetModel();
  rows_ = static_cast<int>(count);
  cellAt_ = std::move(cellAt);
  endResetModel();
}

QVariant RowModel::data(const QModelIndex& index, int role) const {
  if (role == Qt::TextAlignmentRole) return columns[index.column()].alignment();
  return cellAt_(index.row(), index.column()).forRole(role);
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const {
  return orientation == Qt::Horizontal ? columns[section].header(role) : QVariant();
}

QTableView* makeTable(RowModel* model, const QString& name) {
  auto* table = new List<QTableView>(model->columns);
  table->setModel(model);
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setMinimumSectionSize(1);
  table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 6);
  table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  applyStyle(table, table->horizontalHeader(), model->columns, name);
  return table;
}

QTreeView* makeTree(QAbstractItemModel* model, const std::vector<Column>& columns, const QString& name) {
  auto* tree = new List<QTreeView>(columns);
  tree->setModel(model);
  tree->setUniformRowHeights(true);
  tree->setIndentation(14);
  applyStyle(tree, tree->header(), columns, name);
  return tree;
}

void onRowChosen(QAbstractItemView* view, const std::function<void(const QModelIndex&)>& chosen) {
  QObject::connect(view->selectionModel(), &QItemSelectionModel::selectionChanged, view,
                   [view, chosen](const QItemSelection& rows) {
                     if (!rows.isEmpty() && !view->property(kShowingRow).toBool())
                       chosen(rows.first().topLeft());
                   });
}

void showRow(QAbstractItemView* view, const QModelIndex& index) {
  view->setProperty(kShowingRow, true);
  view->setCurrentIndex(index);
  if (index.isValid()) view->scrollTo(index);
  view->setProperty(kShowingRow, false);
}

}  // namespace tidemark
