#include "widgets/details/details_panel.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QSplitter>
#include <QTabBar>
#include <QTextEdit>
#include <QToolButton>

#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"
#include "widgets/details/block_text.h"

namespace tidemark {
namespace {

/// What to show until the user picks something: the line that the first finding is about.
Selection mainSuspect(const Summary& summary) {
  const Source& source = summary.source();
  const auto suspect = [&](StackId stack, const QString& description) {
    return Selection{
        .stack = stack, .title = qt(source.sites.label(source.sites.of(stack))), .description = description};
  };
  if (!source.device.has.stacks) return {};
  if (!summary.ooms.empty())
    return suspect(summary.ooms[0].oom.stack,
                   "It ran out of memory, asking for " + bytesText(summary.ooms[0].oom.size) + ".");
  if (!summary.leaks.empty())
    return suspect(summary.leaks[0]->stack,
                   "It leaks " + bytesText(summary.leaks[0]->bytesPerStep) + " a step.");
  const auto top = std::ranges::find_if(
      summary.topSites, [](const SiteTotal& total) { return !StackTable::isPlaceholder(total.site); });
  if (top == summary.topSites.end()) return {};
  StackId stack = kEmptyStack;
  for (const BlockId id : summary.view->liveAt(summary.peak.moment)) {
    if (source.siteOf(id) == top->site) stack = source.device.blocks[id].stack;
  }
  return suspect(stack, "No line holds more at the peak: " + bytesText(top->bytes) + ".");
}

}  // namespace

DetailsPanel::DetailsPanel(Session& session)
    : Panel(session, {&Session::selectionChanged, &Session::summaryChanged}),
      hint_(plainLabel(
          "Click an allocation in the timeline, or a row in any list, to see its stack and source.")),
      content_(new QSplitter(Qt::Vertical)),
      facts_(new QTextEdit),
      which_(new QTabBar),
      model_(new RowModel({{"Frame"}}, this)),
      stack_(makeTable(model_, "stack")),
      source_(new SourcePane) {
  hint_->setWordWrap(true);
  hint_->setAlignment(Qt::AlignCenter);
  hint_->setMargin(6);
  hint_->setForegroundRole(QPalette::PlaceholderText);
  facts_->setObjectName("facts");
  facts_->setReadOnly(true);
  facts_->setTabChangesFocus(true);
  which_->setObjectName("whichStack");
  which_->addTab("Allocated by");
  which_->addTab("Freed by");
  which_->setDrawBase(false);
  which_->setElideMode(Qt::ElideRight);
  which_->setUsesScrollButtons(false);
  stack_->horizontalHeader()->hide();
  auto* copy = new QToolButton;
  copy->setObjectName("copyDetails");
  copy->setText("Copy");
  copy->setToolTip("Copy these facts and the whole stacks");

  auto* stackPane = new QWidget;
  auto* grid = new QGridLayout(stackPane);
  grid->setContentsMargins({});
  grid->setSpacing(0);
  grid->addWidget(which_, 0, 0, Qt::AlignLeft);
  grid->addWidget(copy, 0, 1);
  grid->addWidget(stack_, 1, 0, 1, 2);
  content_->setObjectName("detailsSplitter");
  for (QWidget* part : std::initializer_list<QWidget*>{facts_, stackPane, source_}) content_->addWidget(part);
  content_->setSizes({1150, 900, 1200});
  content_->hide();
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 0, 2, 2);
  layout->addWidget(hint_);
  layout->addWidget(content_, 1);

  connect(which_, &QTabBar::currentChanged, this, &DetailsPanel::showStack);
  connect(copy, &QToolButton::clicked, this, &DetailsPanel::copy);
  onRowChosen(stack_, [this](const QModelIndex& index) { showFrame(frames_[index.row()]); });
}

void DetailsPanel::refresh() {
  const bool selected = session.selection().lit != nullptr;
  shown_ = selected || !session.summary() ? session.selection() : mainSuspect(*session.summary());
  const Selection& selection = shown_;
  hint_->setVisible(selection.title.isEmpty());
  content_->setVisible(!selection.title.isEmpty());
  if (selection.title.isEmpty()) return clear();
  QString html = QString("<b>%1</b><div>%2</div><table cellspacing=0>")
                     .arg(selection.title.toHtmlEscaped(), selection.description.toHtmlEscaped());
  if (selection.block != kNoBlock) {
    for (const auto& [name, value] :
         blockFacts(session.source(), selection.block, session.summary() != nullptr)) {
      html += QString(
                  "<tr><td style='color:%1; padding-right:8px; white-space:pre'>%2</td><td "
                  "style='white-space:pre-wrap'>%3</td></tr>")
                  .arg(Theme(palette()).faintText.name(), name, value.toHtmlEscaped());
    }
  }
  facts_->setHtml(html + "</table>");
  // The stack and the source can use the room that the facts leave.
  const std::unique_ptr<QTextDocument> measured(facts_->document()->clone());
  measured->setTextWidth(width() - 12);
  facts_->setMaximumHeight(qCeil(measured->size().height()) + 8);
  which_->setTabEnabled(1, selection.block != kNoBlock &&
                               session.source().device.blocks[selection.block].freeStack != kEmptyStack);
  showStack();
}

void DetailsPanel::clear() {
  shown_ = {};
  clearStack();
}

void DetailsPanel::clearStack() {
  model_->setRows(0, {});
  source_->showLine({}, 0);
}

void DetailsPanel::showStack() {
  const Selection& selection = shown_;
  const Source& source = session.source();
  const bool freeing = which_->currentIndex() == 1 && selection.block != kNoBlock;
  const StackId stack = freeing ? source.device.blocks[selection.block].freeStack : selection.stack;
  if (stack == kEmptyStack) return clearStack();
  const QString reading = stack_->currentIndex().data().toString();
  const bool sameTitle = std::exchange(stackTitle_, selection.title) == selection.title;
  frames_ = source.sites.fold(stack, Fold::NoPlumbing);
  model_->setRows(frames_.size(), [this, view = session.view()](int index, int) {
    const Sites& sites = view->source.sites;
    return Cell{.text = qt(sites.label(frames_[index])),
                .tip = qt(sites.location(frames_[index])),
                .bold = sites.kind(frames_[index]) == FrameKind::Own};
  });
  // The source can use the room that a short stack leaves.
  content_->widget(1)->setMaximumHeight(
      which_->sizeHint().height() + 8 +
      (stack_->verticalHeader()->defaultSectionSize() * std::max<int>(std::ssize(frames_), 2)));
  // The frame that was clicked, or in an update, that was being read; else the site.
  auto shown = std::ranges::find(frames_, session.isUpdating() && sameTitle ? reading : selection.title,
                                 [&](FrameId frame) { return qt(source.sites.label(frame)); });
  if (shown == frames_.end()) shown = std::ranges::find(frames_, source.sites.of(stack));
  if (shown == frames_.end()) shown = frames_.begin();
  showRow(stack_, model_->index(static_cast<int>(shown - frames_.begin()), 0));
  showFrame(*shown);
}

void DetailsPanel::showFrame(FrameId frame) {
  const StackTable& stacks = session.source().stacks;
  source_->showLine(qt(stacks.file(frame)), stacks.frame(frame).line);
}

void DetailsPanel::copy() const {
  const Selection& selection = shown_;
  const Source& source = session.source();
  QStringList lines{"Site: " + selection.title, selection.description};
  const auto addStack = [&](const QString& title, StackId stack) {
    if (stack != kEmptyStack) lines << title;
    for (const FrameId frame : source.stacks.frames(stack)) {
      lines << "  at " + qt(source.sites.location(frame)) + " in " + qt(source.stacks.function(frame));
    }
  };
  if (selection.block != kNoBlock) {
    for (const auto& [name, value] : blockFacts(source, selection.block, session.summary() != nullptr))
      lines << name + ": " + value;
  }
  addStack("Allocated by", selection.stack);
  if (selection.block != kNoBlock) addStack("Freed by", source.device.blocks[selection.block].freeStack);
  lines.removeAll("");
  for (QString& line : lines) line = qt(printable(line.toStdString()));
  QApplication::clipboard()->setText(lines.join('\n'));
}

}  // namespace tidemark
