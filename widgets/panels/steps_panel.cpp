#include "widgets/panels/steps_panel.h"

#include <QPushButton>

#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

QString describeOrigin(const Steps& steps) {
  const QString count = qt(countOf(std::ssize(steps.list), "step"));
  switch (steps.origin) {
    case Steps::Origin::Annotations: return count + ", from PyTorch's annotations";
    case Steps::Origin::Stacks: return count + ", from the loop that the stacks show";
    case Steps::Origin::Sequence: return count + ", from the period of the allocations";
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
      Q_EMIT filterRequested(QString("step:%1").arg(table_->currentIndex().row()));
  });
  connect(&session, &Session::scopeChanged, this, &StepsPanel::showSelection);
}

void StepsPanel::refresh() {
  if (!session.summary()) return caption_->setText("Looking for steps…");
  const std::vector<Range>& steps = session.source().steps().list;
  caption_->setText(describeOrigin(session.source().steps()));
  model_->setRows(steps.size(), [view = session.view(), &steps](int row, int column) -> Cell {
    const Device& device = view->source.device;
    const Range& step = steps[row];
    const Level& highest = view->levels().peak().level;
    const auto bar = [](Bytes bytes, Bytes most) {
      return Cell{bytesText(bytes),
                  countText(bytes) + " bytes",
                  {},
                  static_cast<double>(bytes) / static_cast<double>(std::max<Bytes>(most, 1))};
    };
    switch (column) {
      case 0: return {QString::number(row)};
      case 1: return bar(view->levels().peak(step).level.allocated, highest.allocated);
      case 2:
        return device.has.reserved ? bar(view->levels().peak(step).level.reserved, highest.reserved)
                                   : Cell{"unknown"};
      case 3: return bar(view->levels().at(step.last).active, highest.active);
      case 4:
        return {countText(device.blocksBornBefore(step.last + 1) - device.blocksBornBefore(step.first))};
      default: {
        const Microseconds duration =
            device.timeAt(std::min(step.last + 1, device.lastMoment())) - device.timeAt(step.first);
        return {device.has.clock ? qt(formatDuration(duration)) : "unknown"};
      }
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
