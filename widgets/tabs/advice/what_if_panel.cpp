#include "widgets/tabs/advice/what_if_panel.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QLineEdit>
#include <QPushButton>

#include "core/output/text/what_if_text.h"
#include "widgets/common/size_cell.h"

namespace tidemark {

WhatIfPanel::WhatIfPanel(Session& session)
    : Panel(session, {}),
      conf_(new QLineEdit),
      limit_(new QLineEdit),
      copy_(new QPushButton("Copy")),
      verdict_(captionLabel("whatIfVerdict")),
      model_(new RowModel({{"Settings"}, {"Reserved", 9, true}, {"Outcome"}}, this)),
      table_(makeTable(model_, "trials")) {
  conf_->setObjectName("conf");
  conf_->setPlaceholderText("Try your own, such as max_split_size_mb:256");
  conf_->setToolTip("A value of PYTORCH_CUDA_ALLOC_CONF; press Enter to replay it");
  limit_->setObjectName("limit");
  limit_->setPlaceholderText("Limit: 40GiB");
  limit_->setToolTip("The most that the allocator may reserve");
  limit_->setMaximumWidth(fontMetrics().horizontalAdvance("Limit: 40GiB") + 24);
  copy_->setObjectName("copyConf");
  copy_->setToolTip("Copy the shell line that selects these settings");
  arrange({conf_, limit_, copy_}, table_);
  layout()->addWidget(verdict_);

  // A setting that is mistyped is no fault of the session's.
  disconnect(&job, &LatestJob::failed, &session, nullptr);
  connect(&job, &LatestJob::failed, this, [this](const QString& message) {
    clear();
    verdict_->setText(message);
  });
  for (const QLineEdit* edit : {conf_, limit_})
    connect(edit, &QLineEdit::editingFinished, this, &WhatIfPanel::invalidate);
  connect(copy_, &QPushButton::clicked, this, [this] {
    QApplication::clipboard()->setText(qt(lineToPaste(result_->trials.at(table_->currentIndex().row()))));
  });
  onRowChosen(table_, [this](const QModelIndex& index) { choose(index.row()); });
}

void WhatIfPanel::refresh() {
  const std::tuple question(session.view()->sharedSource, conf_->text().trimmed(), limit_->text().trimmed());
  if (std::exchange(question_, question) == question) return showSelection();
  if (!result_) verdict_->setText("Replaying…");
  job.start(
      [question] {
        const auto& [source, conf, limit] = question;
        source->steps();  // outcomes name them
        return std::make_shared<const WhatIf>(
            predict(*source, conf.isEmpty() ? std::vector<std::string>() : std::vector{conf.toStdString()},
                    limit.isEmpty() ? std::nullopt : std::optional(parseBytes(limit.toStdString()))));
      },
      [this](const std::shared_ptr<const WhatIf>& result) { showResult(result); });
}

void WhatIfPanel::showResult(const std::shared_ptr<const WhatIf>& result) {
  const int row =
      std::clamp<int>(table_->currentIndex().row(), 0, std::max<int>(std::ssize(result->trials) - 1, 0));
  result_ = result;
  const std::shared_ptr<const Source> source = session.view()->sharedSource;
  Bytes most = 0;
  for (const Trial& trial : result->trials) most = std::max(most, trial.prediction.peakReserved);
  model_->setRows(result->trials.size(), [source, result, most](int index, int column) -> Cell {
    const Trial& trial = result->trials[index];
    if (column == 1) return sizeCell(trial.prediction.peakReserved, most);
    const QString text = qt(column == 0 ? describeConf(trial) + (trial.asRecorded ? " (as recorded)" : "")
                                        : describeOutcome(*source, trial));
    return {.text = text, .tip = text, .bold = column == 0 && &trial == result->recommended()};
  });
  verdict_->setText(
      qt(describeRecommendation(*source, *result) + " " + describeBasis(*source, *result)).trimmed());
  showRow(table_, model_->index(row, 0));
  choose(table_->currentIndex().row());
}

void WhatIfPanel::choose(int row) {
  const bool shown = row >= 0;
  copy_->setEnabled(shown);
  if (isVisible()) session.setForecast(shown ? forecastOf(result_->trials[row]) : nullptr);
}

void WhatIfPanel::clear() {
  model_->setRows(0, {});
  result_.reset();
  question_ = {};
  choose(-1);
}

void WhatIfPanel::hideEvent(QHideEvent* /*event*/) {
  session.setForecast(nullptr);
}

}  // namespace tidemark
