#include "widgets/tabs/compare/compare_panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>

#include "core/output/text/comparison_text.h"
#include "widgets/charts/flame_graph.h"
#include "widgets/charts/level_chart.h"
#include "widgets/common/size_cell.h"

namespace tidemark {
namespace {

enum Grouping : std::uint8_t { BySite, ByModule, ByCategory };

/// Within one recording: an early step and the last. The first builds state, so it is the last resort.
Both<std::string> usualRanges(const Source& source) {
  const std::size_t steps = source.steps().list.size();
  if (steps < 2) return {source.device.has.history ? "start" : "end", "end"};
  const auto rangeOf = [&](std::size_t step) {
    return "step:" + std::to_string(source.steps().numberOf(step));
  };
  return {rangeOf(steps > 2 ? 1 : 0), rangeOf(steps - 1)};
}

Both<Excerpt> excerptsOf(const std::shared_ptr<const View>& view,
                         const std::shared_ptr<const Recording>& baseline, Both<std::string> ranges) {
  std::shared_ptr<const View> before = baseline ? counterpartOf(*view, baseline) : view;
  if (!before) before = chosenView(baseline, {{}, view->filter, view->source.hints});
  if (!baseline && ranges.before.empty()) ranges.before = usualRanges(view->source).before;
  if (!baseline && ranges.after.empty()) ranges.after = usualRanges(view->source).after;
  return {excerptOf(before, ranges.before), excerptOf(view, ranges.after)};
}

Cell changeCell(const Change& change, int column, Bytes most) {
  const auto growth = [&](const Both<Amount>& amounts) {
    Cell cell = sizeCell(std::abs(growthOf(amounts)), most);
    cell.text = growthOf(amounts) == 0 ? "" : qt(formatChange(growthOf(amounts)));
    return cell;
  };
  switch (column) {
    case 0: return {qt(change.name), qt(change.name)};
    case 1: return growth(change.atPeak);
    case 4: return {bytesText(change.atPeak.before.bytes), qt(countOf(change.atPeak.before.count, "block"))};
    case 5: return {bytesText(change.atPeak.after.bytes), qt(countOf(change.atPeak.after.count, "block"))};
    case 2: return growth(change.atEnd);
    default: return {qt(describeChange(growthOf(change.atPeak) != 0 ? change.atPeak : change.atEnd))};
  }
}

/// In a grey that shows in both themes.
QIcon menuArrow() {
  QPixmap pixmap(32, 32);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(Qt::darkGray);
  painter.drawPolygon(QPolygon({{8, 12}, {24, 12}, {16, 21}}));
  return pixmap;
}

QSplitter* splitterOf(Qt::Orientation orientation, const QString& name, QWidget* first, QWidget* second) {
  auto* splitter = new QSplitter(orientation);
  splitter->setObjectName(name);
  splitter->addWidget(first);
  splitter->addWidget(second);
  return splitter;
}

}  // namespace

ComparePanel::ComparePanel(Session& session)
    : Panel(session, {&Session::foldChanged}),
      baselineButton_(new QPushButton),
      forget_(new QPushButton("×")),
      ranges_{makeRangeEdit("rangeBefore"), makeRangeEdit("rangeAfter")},
      grouping_(new QComboBox),
      side_(new QComboBox),
      caption_(captionLabel("comparison")),
      chart_(new LevelChart),
      model_(new RowModel({{"What"},
                           {"At the peak", 10, true},
                           {"At the end", 10, true},
                           {"How", 11, false, true},
                           {"Before", 9, true, true},
                           {"After", 9, true, true}},
                          this)),
      table_(makeTable(model_, "changes")),
      flame_(new FlameGraph(session)) {
  flame_->setObjectName("changeFlame");
  auto* scroll = new QScrollArea;
  scroll->setWidget(flame_);
  scroll->setWidgetResizable(true);
  QSplitter* pictures = splitterOf(Qt::Vertical, "comparePictures", chart_, scroll);
  pictures->setSizes({400, 600});
  QSplitter* both = splitterOf(Qt::Horizontal, "compareSplitter", table_, pictures);
  both->setSizes({1200, 900});
  arrange({makeControls()}, both);
  static_cast<QBoxLayout*>(layout())->insertWidget(1, caption_);
  setBaseline({}, nullptr);

  // A range that is mistyped is no fault of the session's.
  disconnect(&job, &LatestJob::failed, &session, nullptr);
  connect(&job, &LatestJob::failed, this, &ComparePanel::showProblem);
  connect(&loading_, &LatestJob::failed, this, &ComparePanel::showProblem);
  connect(baselineButton_, &QPushButton::clicked, this, &ComparePanel::baselineRequested);
  connect(forget_, &QPushButton::clicked, this, [this] { setBaseline({}, nullptr); });
  connect(grouping_, &QComboBox::currentIndexChanged, this, &ComparePanel::showChanges);
  connect(side_, &QComboBox::currentIndexChanged, this, &ComparePanel::showFlameGraph);
  onRowChosen(table_, [this](const QModelIndex& index) {
    if (grouping_->currentIndex() == BySite) select(changes()[index.row()]);
  });
  loadingTimer_.setInterval(150);
  loadingTimer_.callOnTimeout(this, [this] {
    if (!loading_.progress()) return loadingTimer_.stop();
    caption_->setText(
        QString("Opening the baseline… %1%").arg(qRound(100 * loading_.progress()->fraction())));
  });
}

QLineEdit* ComparePanel::makeRangeEdit(const QString& name) {
  auto* edit = new QLineEdit;
  edit->setObjectName(name);
  edit->setMaximumWidth(170);
  edit->setToolTip("all, start, peak, end, step:3, step:2-5, event:1200 or event:10-900");
  connect(edit, &QLineEdit::editingFinished, this, &ComparePanel::invalidate);
  auto* menu = new QMenu(edit);
  const auto choose = [this, edit](const QString& range) {
    edit->setText(range);
    invalidate();
  };
  for (const QString range : {"all", "start", "peak", "end"})
    menu->addAction(range, this, [=] { choose(range); });
  menu->addAction("the timeline's range or cursor", this, [this, choose] {
    const std::optional<Range>& range = session.range();
    choose(range ? QString("event:%1-%2").arg(range->first).arg(range->last)
                 : QString("event:%1").arg(session.cursor()));
  });
  connect(edit->addAction(menuArrow(), QLineEdit::TrailingPosition), &QAction::triggered, menu,
          [edit, menu] { menu->popup(edit->mapToGlobal(edit->rect().bottomLeft())); });
  return edit;
}

QWidget* ComparePanel::makeControls() {
  forget_->setObjectName("forgetBaseline");
  forget_->setToolTip("Compare two parts of the open recording instead");
  forget_->setMaximumWidth(2 * fontMetrics().height());
  grouping_->setObjectName("grouping");
  grouping_->addItems({"By site", "By module", "By category"});
  side_->setObjectName("side");
  side_->addItems({"Stacks after", "Stacks before"});
  side_->setToolTip("Whose sizes the flame graph has. What is gone shows only among the stacks before.");
  auto* controls = new QWidget;
  auto* row = new QHBoxLayout(controls);
  row->setContentsMargins({});
  for (QWidget* control :
       std::initializer_list<QWidget*>{new QLabel("Before:"), baselineButton_, forget_, ranges_.before,
                                       new QLabel("  After:"), ranges_.after}) {
    row->addWidget(control);
  }
  row->addStretch();
  row->addWidget(grouping_);
  row->addWidget(side_);
  return controls;
}

void ComparePanel::setBaseline(const QString& name, Session::Loader loader) {
  loading_.cancel();
  job.cancel();
  loader_ = std::move(loader);
  baseline_.reset();
  baselineButton_->setText(loader_ ? fontMetrics().elidedText(name, Qt::ElideMiddle, 260).replace("&", "&&")
                                   : "Another recording…");
  forget_->setVisible(loader_ != nullptr);
  clear();
  invalidate();
}

void ComparePanel::loadBaseline() {
  if (loading_.progress()) return;
  const auto progress = std::make_shared<Progress>();
  loading_.start([loader = loader_, progress] { return loader(*progress); },
                 [this](std::shared_ptr<const Recording> recording) {
                   baseline_ = std::move(recording);
                   invalidate();
                 },
                 progress);
  loadingTimer_.start();
}

void ComparePanel::refresh() {
  if (loader_ && !baseline_) return loadBaseline();
  const Both<std::string> ranges{ranges_.before->text().trimmed().toStdString(),
                                 ranges_.after->text().trimmed().toStdString()};
  job.start(
      [view = session.view(), baseline = baseline_, ranges,
       fold = session.ownCodeOnly() ? Fold::OwnCode : Fold::NoPlumbing] {
        const Both<Excerpt> excerpts = excerptsOf(view, baseline, ranges);
        return std::tuple(std::make_shared<const Comparison>(compare(excerpts.before, excerpts.after, fold)),
                          LevelChart::curvesOf(excerpts),
                          Both<std::string>{excerpts.before.describe(), excerpts.after.describe()});
      },
      [this](const auto& result) {
        const auto& [comparison, curves, names] = result;
        comparison_ = comparison;
        ranges_.before->setPlaceholderText(qt(names.before).replace("the whole recording", "all"));
        ranges_.after->setPlaceholderText(qt(names.after).replace("the whole recording", "all"));
        QStringList sentences{qt(describeComparison(*comparison))};
        for (const std::string& note : baseline_ ? notesOn(*comparison) : std::vector<std::string>())
          sentences << qt(note);
        caption_->setText(sentences.join(' '));
        chart_->setCurves(curves);
        showChanges();
        showFlameGraph();
      });
}

void ComparePanel::clear() {
  comparison_.reset();
  caption_->clear();
  chart_->setCurves({});
  showChanges();
  showFlameGraph();
}

void ComparePanel::showProblem(const QString& message) {
  clear();
  caption_->setText(message);
}

const std::vector<Change>& ComparePanel::changes() const {
  if (grouping_->currentIndex() == BySite) return comparison_->sites;
  return grouping_->currentIndex() == ByModule ? comparison_->modules : comparison_->categories;
}

void ComparePanel::showChanges() {
  if (!comparison_) return model_->setRows(0, {});
  Bytes most = 1;
  for (const Change& change : changes())
    most = std::max({most, std::abs(growthOf(change.atPeak)), std::abs(growthOf(change.atEnd))});
  if (grouping_->currentIndex() == ByModule && changes().empty()) {
    return model_->setRows(
        1, [](int, int column) { return Cell{column == 0 ? "Both recordings must have modules." : ""}; });
  }
  model_->setRows(changes().size(), [owner = comparison_, &rows = changes(), most](int row, int column) {
    return changeCell(rows[row], column, most);
  });
}

void ComparePanel::showFlameGraph() {
  if (!comparison_) return flame_->setTree(nullptr);
  const bool after = side_->currentIndex() == 0;
  const Excerpt& excerpt = after ? comparison_->excerpts.after : comparison_->excerpts.before;
  const ChangeTree& tree = after ? comparison_->trees.after : comparison_->trees.before;
  flame_->setTree(std::make_shared<const SourcedTree>(SourcedTree{excerpt.view->sharedSource, tree.tree}),
                  tree.growth);
}

void ComparePanel::showSelection() {
  flame_->showSelection();
}

void ComparePanel::select(const Change& change) {
  if (!change.site.after) return session.select({});
  const Source& source = comparison_->excerpts.after.source();
  session.select(source, Selection::ofSite(source, *change.site.after,
                                           qt(formatChange(growthOf(change.atPeak))) + " at the peak"));
}

}  // namespace tidemark
