#include "widgets/tabs/statistics_panel.h"

#include <QComboBox>
#include <QPushButton>
#include <QSplitter>

#include "core/output/text/statistics_table.h"
#include "widgets/charts/statistics_plot.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/row_model.h"

namespace tidemark {

StatisticsPanel::StatisticsPanel(Session& session)
    : Panel(session, {}),
      counters_(new QComboBox),
      snapshots_{new QPushButton("Open the snapshot at its start"), new QPushButton("At its end")},
      splitter_(new QSplitter(Qt::Vertical)),
      plot_(new StatisticsPlot) {
  counters_->setObjectName("counter");
  counters_->setAccessibleName("Counter to plot");
  counters_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  splitter_->setChildrenCollapsible(false);
  splitter_->addWidget(plot_);
  arrange({plainLabel("Values are those at the end of a step; Change is since its start."), counters_,
           snapshots_[0], snapshots_[1]},
          splitter_);
  for (const Statistics::Edge edge : {Statistics::Start, Statistics::End}) {
    snapshots_[edge]->setObjectName(edge == Statistics::Start ? "startSnapshot" : "endSnapshot");
    connect(snapshots_[edge], &QPushButton::clicked, this, [this, edge] {
      const Statistics::Row& row = recording_->statistics.rows[table_->currentIndex().row()];
      Q_EMIT snapshotRequested(qt(row.readings[edge].snapshot));
    });
  }
  connect(counters_, &QComboBox::activated, this, &StatisticsPanel::showCounter);
  connect(plot_, &StatisticsPlot::rowClicked, this, &StatisticsPanel::chooseRow);
}

void StatisticsPanel::clear() {
  plot_->plot(nullptr, 0, 0);
  delete std::exchange(table_, nullptr);
  counters_->setEnabled(false);
  for (QPushButton* button : snapshots_) button->setEnabled(false);
}

void StatisticsPanel::refresh() {
  if (table_) return;  // no filter changes it
  if (std::exchange(recording_, session.source().recording) != session.source().recording) {
    const Statistics& statistics = recording_->statistics;
    counters_->clear();
    std::vector<std::size_t> order = statistics.mainCounters();
    for (std::size_t counter = 0; counter < statistics.counters.size(); ++counter) {
      if (std::ranges::find(order, counter) == order.end()) order.push_back(counter);
    }
    for (const std::size_t counter : order)
      counters_->addItem(qt(counterTitle(statistics.counters[counter])), static_cast<int>(counter));
    const bool anySnapshot = std::ranges::any_of(statistics.rows, [](const Statistics::Row& row) {
      return !row.readings[0].snapshot.empty() || !row.readings[1].snapshot.empty();
    });
    for (QPushButton* button : snapshots_) button->setVisible(anySnapshot);
  }
  if (counters_->count() > 0) showCounter();
}

void StatisticsPanel::showCounter() {
  const Statistics& statistics = recording_->statistics;
  const std::size_t plotted = counters_->currentData().toUInt();
  std::vector<std::size_t> counters = statistics.mainCounters();
  if (std::ranges::find(counters, plotted) == counters.end()) counters.insert(counters.begin(), plotted);
  const StatisticsTable text(statistics, counters, statistics.rows);
  std::vector<Column> columns{{"Rank", 5, true}};
  for (const std::string& title : text.titles()) {
    const bool isPhase = columns.size() == 1;
    const int least = isPhase ? 16 : isOneOf(title, {"Epoch", "Step"}) ? 6 : 11;
    columns.push_back({qt(title), std::clamp(static_cast<int>(title.size()), least, 40), !isPhase});
  }

  const int rank = session.source().device.index;
  const int row = table_ ? table_->currentIndex().row()
                         : static_cast<int>(rowsOfRank(statistics, rank).data() - statistics.rows.data());
  const QList<int> sizes = table_ ? splitter_->sizes() : QList{1000, 1000};
  delete table_;  // a model's columns are fixed
  auto* model = new RowModel(columns, nullptr);
  model->setRows(statistics.rows.size(), [recording = recording_, text](int index, int column) -> Cell {
    const Statistics::Row& shown = recording->statistics.rows[index];
    return {column == 0 ? QString::number(shown.rank) : qt(text.cells(shown)[column - 1])};
  });
  table_ = makeTable(model, "statistics");
  model->setParent(table_);
  splitter_->addWidget(table_);
  splitter_->setSizes(sizes);
  onRowChosen(table_, [this](const QModelIndex& index) { chooseRow(index.row()); });
  counters_->setEnabled(true);
  plot_->plot(recording_, plotted, rank);
  chooseRow(std::max(row, 0));
}

void StatisticsPanel::chooseRow(int row) {
  if (table_->currentIndex().row() != row) showRow(table_, table_->model()->index(row, 0));
  plot_->markRow(row);
  for (const Statistics::Edge edge : {Statistics::Start, Statistics::End})
    snapshots_[edge]->setEnabled(!recording_->statistics.rows[row].readings[edge].snapshot.empty());
}

}  // namespace tidemark
