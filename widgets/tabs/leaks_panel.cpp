#include "widgets/tabs/leaks_panel.h"

#include <QCheckBox>
#include <QSplitter>

#include "core/output/text/finding_text.h"
#include "widgets/charts/call_tree_view.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"
#include "widgets/details/source_files.h"

namespace tidemark {
namespace {

class NeverFreedPanel : public Panel {
 public:
  explicit NeverFreedPanel(Session& session)
      : Panel(session, {&Session::scopeChanged}),
        caption_(plainLabel()),
        small_(new QCheckBox("Include blocks of 1 KiB or less")),
        sites_(new CallTreeView(session, "neverFreed")) {
    small_->setObjectName("includeSmall");
    arrange({caption_, small_}, sites_);
    connect(small_, &QCheckBox::toggled, this, &NeverFreedPanel::invalidate);
  }

 private:
  void refresh() override {
    job.start(
        [view = session.view(), range = session.range(), least = small_->isChecked() ? 0 : kKiB + 1] {
          std::vector<BlockId> blocks =
              view->survivorsOf(range ? *range : Range{0, view->source.steps().endOfWork});
          std::erase_if(blocks, [&](BlockId id) { return view->source.device.blocks[id].requested < least; });
          return std::make_shared<const SourcedTree>(
              SourcedTree{view->sharedSource, buildCallTree(view->source, blocks, TreeShape::BySite)});
        },
        [this](const std::shared_ptr<const SourcedTree>& tree) {
          caption_->setText(
              QString(session.range() ? "Allocated in the range and not freed in it: %1" : "Never freed: %1")
                  .arg(bytesText(tree->tree.root().bytes)));
          sites_->setTree(tree);
        });
  }

  void clear() override { sites_->setTree(nullptr); }
  void showSelection() override { sites_->showSelection(); }

  QLabel* caption_;
  QCheckBox* small_;
  CallTreeView* sites_;
};

QList<double> sparklineOf(const std::vector<Bytes>& held) {
  constexpr std::size_t kMostPoints = 200;
  const std::size_t points = std::min(held.size(), kMostPoints);
  QList<double> values;
  for (std::size_t i = 1; i <= points; ++i)
    values << static_cast<double>(held[(i * held.size() / points) - 1]);
  return values;
}

}  // namespace

LeaksPanel::LeaksPanel(Session& session)
    : Panel(session, {&Session::summaryChanged}),
      verdict_(captionLabel("leakVerdict")),
      model_(new RowModel({{"Site"},
                           {"Held by"},
                           {"Kind", 10},
                           {"A step", 9, true},
                           {"Held", 9, true},
                           {"Blocks", 6, true, true},
                           {"By step", 11, false, true},
                           {"Source"}},
                          this)),
      table_(makeTable(model_, "leaks")) {
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->setObjectName("leaksSplitter");
  splitter->addWidget(table_);
  splitter->addWidget(new NeverFreedPanel(session));
  splitter->setSizes({400, 700});
  arrange({verdict_}, splitter);
  onRowChosen(table_, [this](const QModelIndex& index) {
    this->session.select(Selection::ofTrend(this->session.source(), *rows_[index.row()].first));
  });
}

void LeaksPanel::refresh() {
  clear();
  const std::shared_ptr<const Summary> summary = session.summary();
  if (!summary) return;
  QString text = qt(describeLeakSearch(leakSearchOf(*summary)).joined());
  if (summary->stepsUntilFull > 0)
    text += QString(" Memory runs out in about %1.").arg(qt(countOf(*summary->stepsUntilFull, "step")));
  verdict_->setText(text);
  for (const Trend* trend : summary->leaks)
    rows_.emplace_back(trend, trend->keepsGraph ? "leak (graph)" : "leak");
  for (const Trend* trend : summary->growing) rows_.emplace_back(trend, "growing");
  for (const Trend* trend : summary->cycles) rows_.emplace_back(trend, "likely cycle");
  table_->setColumnHidden(1, summary->source().device.searches.empty());
  // Read once for each row, and only when it is shown.
  const auto lines = std::make_shared<QHash<int, QString>>();
  model_->setRows(rows_.size(), [this, summary, lines](int row, int column) -> Cell {
    const Source& source = summary->source();
    const Trend& trend = *rows_[row].first;
    switch (column) {
      case 0:
        return {qt(source.sites.label(trend.site)), qt(source.sites.location(trend.site)),
                Theme(palette()).site(source, trend.site)};
      case 1: {
        const QString path = qt(pathOf(*source.recording, trend.holder.holder));
        return {path, path};
      }
      case 2: return {rows_[row].second};
      case 3:
        return {bytesText(trend.bytesPerStep),
                trend.interval > 1 ? QString("On average; it grows every %1 steps").arg(trend.interval) : ""};
      case 4: return {bytesText(trend.bytes)};
      case 5: return {countText(std::ssize(trend.blocks))};
      case 6: return {.sparkline = sparklineOf(trend.held)};
      default:
        if (!lines->contains(row)) {
          lines->insert(row, readSourceLines(qt(source.stacks.file(trend.site)))
                                 .value(source.stacks.frame(trend.site).line - 1)
                                 .trimmed());
        }
        return {lines->value(row).isEmpty() ? "not on this machine" : lines->value(row), lines->value(row)};
    }
  });
  showSelection();
}

void LeaksPanel::clear() {
  model_->setRows(0, {});
  rows_.clear();
  verdict_->setText("Looking for steps and leaks…");
}

void LeaksPanel::showSelection() {
  const Selection& selection = session.selection();
  const auto row = std::ranges::find_if(rows_, [&](const auto& entry) {
    const Trend& trend = *entry.first;
    if (selection.block != kNoBlock) return std::ranges::binary_search(trend.blocks, selection.block);
    return selection.lit && selection.stack == trend.stack &&
           selection.title == qt(session.source().sites.label(trend.site));
  });
  showRow(table_, model_->index(static_cast<int>(row - rows_.begin()), 0));
}

}  // namespace tidemark
