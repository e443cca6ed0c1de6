#include "widgets/tabs/steps_panel.h"

#include <QPushButton>

#include "core/findings/step_table.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/size_cell.h"

namespace tidemark {
namespace {

QString describeOrigin(const Steps& steps) {
  const QString count =
      (steps.outline ? countText(std::ssize(steps.list)) + " of " : "") + qt(countOf(steps.count(), "step"));
  switch (steps.origin) {
    case Steps::Origin::Annotations: return count + ", from PyTorch's annotations";
    case Steps::Origin::Stacks: return count + ", from the loop that the stacks show";
    case Steps::Origin::Sequence: return count + ", from the period of the allocations";
    case Steps::Origin::ModelCalls: return count + ", one for each call of the model";
    case Steps::Origin::OtherDevice: return count + ", from the device that shows the loop";
    case Steps::Origin::None: break;
  }
  return "No steps were found. Record a few turns of the training or inference loop.";
}

}  // namespace

StepsPanel::StepsPanel(Session& session)
    : Panel(session, {&Session::summaryChanged}),
      caption_(plainLabel()),
      model_(new RowModel({{"Step", 6, true},
                           {"Peak allocated", 0, true},
                           {"Peak reserved", 0, true},
                           {"Active at its end", 0, true},
                           {"Allocations", 11, true},
                           {"Duration", 10, true}},
                          this)),
      table_(makeTable(model_, "steps")) {
  auto* filter = new QPushButton("Filter to this step");
  filter->setObjectName("filterToStep");
  arrange({caption_, filter}, table_);
  const auto stepAt = [this](const QModelIndex& index) {
    return this->session.source().steps().list[index.row()];
  };
  onRowChosen(table_, [this, stepAt](const QModelIndex& index) {
    this->session.setRange(stepAt(index));
    Q_EMIT this->session.revealRequested({this->session.cursor(), this->session.cursor()});
  });
  connect(table_, &QTableView::activated, this,
          [this, stepAt](const QModelIndex& index) { Q_EMIT this->session.revealRequested(stepAt(index)); });
  connect(filter, &QPushButton::clicked, this, [this] {
    if (table_->currentIndex().isValid())
      Q_EMIT filterRequested(
          QString("step:%1").arg(this->session.source().steps().numberOf(table_->currentIndex().row())));
  });
  connect(&session, &Session::scopeChanged, this, &StepsPanel::showSelection);
}

void StepsPanel::refresh() {
  if (!session.summary()) return caption_->setText("Looking for steps…");
  const Steps& steps = session.source().steps();
  const bool filtered = !session.view()->filter.empty() && !steps.list.empty();
  caption_->setText(describeOrigin(steps) + (filtered ? ". The filter does not apply here." : ""));
  model_->setRows(steps.list.size(), [source = session.view()->sharedSource](int step, int column) -> Cell {
    const StepRow row = stepRow(*source, step);
    const Level& highest = source->levels.peak().level;
    const auto bar = [](std::optional<Bytes> bytes, Bytes most) {
      return bytes ? sizeCell(*bytes, most) : Cell{"unknown"};
    };
    switch (column) {
      case 0: return {QString::number(row.index)};
      case 1: return bar(row.peakAllocated, highest.allocated);
      case 2: return bar(row.peakReserved, highest.reserved);
      case 3: return bar(row.activeAtEnd, highest.active);
      case 4: return {countText(row.allocations)};
      default: return {row.duration ? qt(formatDuration(*row.duration)) : "unknown"};
    }
  });
  showSelection();
}

void StepsPanel::showSelection() {
  if (model_->rowCount() == 0) return;
  const auto step = session.source().steps().indexAt(session.cursor());
  showRow(table_, step ? model_->index(static_cast<int>(*step), 0) : QModelIndex());
}

}  // namespace tidemark
