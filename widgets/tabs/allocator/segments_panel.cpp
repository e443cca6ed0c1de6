#include "widgets/tabs/allocator/segments_panel.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QSplitter>

#include "core/output/text/finding_text.h"
#include "widgets/charts/fragmentation_chart.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"

namespace tidemark {
namespace {

/// In the order of Action.
constexpr std::array kActionNames{"alloc",        "free requested", "free completed", "segment alloc",
                                  "segment free", "segment map",    "segment unmap",  "out of memory",
                                  "annotate",     "other"};

Cell eventCell(const Source& source, int row, int column) {
  const Device& device = source.device;
  const Event& event = device.events[row];
  if (column == 0) return {countText(row + 1)};
  if (column == 1)
    return {.text = kActionNames.at(static_cast<int>(event.action)), .bold = event.action == Action::Oom};
  const auto describe = [&](Bytes size, StackId stack) {
    const QString site = stack == kEmptyStack ? "" : qt(source.sites.label(source.sites.of(stack)));
    return column == 2 ? Cell{bytesText(size)} : Cell{site, site};
  };
  if (event.action <= Action::FreeCompleted)
    return describe(device.blocks[event.subject].requested, device.blocks[event.subject].stack);
  if (event.action == Action::Oom)
    return describe(device.ooms[event.subject].size, device.ooms[event.subject].stack);
  if (event.action > Action::Oom) return {};
  return describe(device.segmentChanges[event.subject].size, device.segmentChanges[event.subject].stack);
}

}  // namespace

SegmentsPanel::SegmentsPanel(Session& session)
    : Panel(session, {&Session::scopeChanged}),
      caption_(plainLabel()),
      verdict_(captionLabel("oomVerdict")),
      map_(new AddressMap(session)),
      events_(new RowModel({{"Event", 7, true}, {"Action", 13}, {"Size", 9, true}, {"Site"}}, this)),
      table_(makeTable(events_, "events")) {
  auto* nextOom = new QPushButton("Next OOM");
  nextOom_ = nextOom;
  caption_->setObjectName("segmentsCaption");
  verdict_->setTextFormat(Qt::RichText);
  auto* left = new QWidget;
  auto* column = new QVBoxLayout(left);
  column->setContentsMargins({});
  column->setSpacing(2);
  column->addWidget(map_, 1);
  column->addWidget(new FragmentationChart(session));
  auto* splitter = new QSplitter;
  splitter->setObjectName("segmentsSplitter");
  splitter->addWidget(left);
  splitter->addWidget(table_);
  splitter->setSizes({1000, 1150});
  arrange({caption_, nextOom}, splitter);
  static_cast<QBoxLayout*>(layout())->insertWidget(1, verdict_);

  connect(nextOom, &QPushButton::clicked, this, &SegmentsPanel::goToNextOom);
  onRowChosen(table_, [this](const QModelIndex& index) {
    const Event& event = this->session.source().device.events[index.row()];
    this->session.reveal(index.row() + 1);
    this->session.selectBlock(event.action <= Action::FreeCompleted ? event.block() : kNoBlock);
  });
}

void SegmentsPanel::goToNextOom() {
  const std::vector<Oom>& ooms = session.source().device.ooms;
  const auto next = std::ranges::upper_bound(ooms, session.cursor(), {}, &Oom::moment);
  session.reveal((next == ooms.end() ? ooms.front() : *next).moment);
}

void SegmentsPanel::refresh() {
  const Device& device = session.source().device;
  // Unless the user has put the cursor somewhere, the moment to look at is the first failure.
  if (std::exchange(firstLook_, false) && !device.ooms.empty() &&
      session.cursor() == session.source().levels.peak().moment && !session.range())
    session.reveal(device.ooms.front().moment);
  const Moment cursor = session.cursor();
  nextOom_->setVisible(!device.ooms.empty());
  if (events_->rowCount() == 0 || session.isUpdating()) {
    events_->setRows(device.events.size(), [view = session.view()](int row, int column) {
      return eventCell(view->source, row, column);
    });
  }
  showRow(table_, events_->index(static_cast<int>(cursor) - 1, 0));
  job.start(
      [view = session.view(), cursor] {
        const Source& source = view->source;
        const auto oom = std::ranges::find(source.device.ooms, cursor, &Oom::moment);
        const Statement verdict =
            oom == source.device.ooms.end() ? Statement() : describeOom(source, explainOom(source, *oom));
        return std::pair(mapSegments(source, cursor), verdict);
      },
      [this](auto result) {
        Bytes free = 0;
        Bytes largest = 0;
        for (const SegmentRow& row : result.first) {
          free += row.freeBytes;
          largest = std::max(largest, row.largestFree);
        }
        caption_->setText(
            QString("%1 at the cursor: %2 free, at most %3 in one piece")
                .arg(qt(countOf(std::ssize(result.first), "segment")), bytesText(free), bytesText(largest)));
        verdict_->setText("<b>" + richText(result.second.headline) + "</b> " +
                          richTextWithCode(result.second.detail));
        verdict_->setVisible(!result.second.headline.empty());
        map_->setRows(std::move(result.first));
        map_->showSelection();
        // The verdict takes its room from the list.
        layout()->activate();
        table_->scrollTo(table_->currentIndex());
      });
}

void SegmentsPanel::clear() {
  map_->setRows({});
  events_->setRows(0, {});
  firstLook_ = true;
}

}  // namespace tidemark
