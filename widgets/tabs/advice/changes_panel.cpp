#include "widgets/tabs/advice/changes_panel.h"

#include <QSplitter>

#include "core/output/text/advice_text.h"
#include "widgets/common/size_cell.h"

namespace tidemark {
namespace {

struct Outcome {
  std::shared_ptr<const Forecast> forecast;
  Selection blocks;
};

Outcome outcomeOf(const Source& source, const std::vector<const Advice*>& advice) {
  const std::vector<Bytes> levels = allocatedWith(source, advice);
  Forecast forecast{.label = "predicted: a peak of " + bytesText(std::ranges::max(levels))};
  for (Moment moment = 0; moment < levels.size(); ++moment) {
    if (moment == 0 || levels[moment] != levels[moment - 1])
      forecast.bytes.push_back({moment, levels[moment]});
  }
  std::vector<BlockId> blocks;
  for (const Advice* each : advice)
    blocks.append_range(each->rewrite.shortened | std::views::transform(&Rewrite::Shortened::block));
  return {std::make_shared<Forecast>(std::move(forecast)),
          Selection::ofBlocks(source, blocks,
                              advice.size() == 1 ? qt(titleOf(source, *advice.front())).remove('`')
                                                 : qt(countOf(std::ssize(advice), "change")))};
}

}  // namespace

ChangesPanel::ChangesPanel(Session& session)
    : Panel(session, {}),
      caption_(captionLabel("changesCaption")),
      edits_(captionLabel("edits")),
      model_(new RowModel({{"Change"}, {"Saves", 10, true}, {"Peak", 10, true}, {"Reserved", 10, true, true}},
                          this)),
      table_(makeTable(model_, "advice")) {
  table_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  edits_->setTextFormat(Qt::RichText);
  edits_->setAlignment(Qt::AlignTop);
  edits_->setMargin(6);
  edits_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* splitter = new QSplitter;
  splitter->setObjectName("changesSplitter");
  splitter->addWidget(table_);
  splitter->addWidget(edits_);
  splitter->setSizes({1300, 900});
  arrange({caption_}, splitter);
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &ChangesPanel::showChosen);
}

void ChangesPanel::refresh() {
  const std::shared_ptr<const Source> source = session.view()->sharedSource;
  if (source == source_) return;
  if (!plan_) caption_->setText("Trying changes…");
  job.start([source] { return std::make_shared<const Plan>(planFor(*source)); },
            [this, source](std::shared_ptr<const Plan> plan) {
              source_ = source;
              plan_ = std::move(plan);
              showPlan();
            });
}

void ChangesPanel::showPlan() {
  const int row = std::min<int>(std::max(table_->currentIndex().row(), 0), std::ssize(plan_->rows) - 1);
  model_->setRows(plan_->rows.size(), [source = source_, plan = plan_](int index, int column) -> Cell {
    const Plan::Row& each = plan->rows[index];
    switch (column) {
      case 0: return {qt(titleOf(*source, *plan, each)).remove('`'), qt(describeEdit(*source, *plan, each))};
      case 1: return sizeCell(each.saves, std::max(plan->peakAllocated, plan->rows.front().saves));
      case 2: return {bytesText(each.peakAllocated)};
      default: return {each.peakReserved ? bytesText(*each.peakReserved) : ""};
    }
  });
  QString caption = "The peak is " + bytesText(plan_->peakAllocated) + " allocated. ";
  if (plan_->peakWithAll)
    caption +=
        "All the changes together give " + bytesText(*plan_->peakWithAll) + "; Ctrl+click combines them. ";
  caption_->setText(caption + qt(describeScope(*source_, *plan_)));
  showRow(table_, model_->index(row, 0));
  showChosen();
}

void ChangesPanel::showChosen() {
  if (!isVisible()) return;
  forecastJob_.cancel();
  QString edits;
  std::vector<const Advice*> advice;
  const Trial* setting = nullptr;
  for (const QModelIndex& index : table_->selectionModel()->selectedRows()) {
    const Plan::Row& row = plan_->rows.at(index.row());
    edits += "<p>" + richTextWithCode(describeEdit(*source_, *plan_, row)) + "</p>";
    if (row.advice) {
      advice.push_back(row.advice);
    } else {
      setting = plan_->settings.recommended();
    }
  }
  edits_->setText(edits);
  if (advice.empty()) return session.setForecast(setting ? forecastOf(*setting) : nullptr);
  std::ranges::sort(advice);  // best first, as the source has them
  forecastJob_.start([source = source_, advice] { return outcomeOf(*source, advice); },
                     [this, source = source_](const Outcome& outcome) {
                       session.setForecast(outcome.forecast);
                       session.select(*source, outcome.blocks);
                     });
}

void ChangesPanel::clear() {
  forecastJob_.cancel();
  model_->setRows(0, {});
  plan_.reset();
  source_.reset();
  showChosen();
}

void ChangesPanel::showEvent(QShowEvent* event) {
  Panel::showEvent(event);
  showChosen();
}

void ChangesPanel::hideEvent(QHideEvent* /*event*/) {
  forecastJob_.cancel();
  session.setForecast(nullptr);
}

}  // namespace tidemark
