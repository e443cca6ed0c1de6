#include "widgets/tabs/modules_panel.h"

#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QSortFilterProxyModel>

#include "core/analysis/modules/module_ranking.h"
#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

enum Span : std::uint8_t { Run, LastStep, StepAtCursor, AllSteps };

bool namesModules(const Source& source) {
  return source.recording->modules.size() > 1;
}

std::pair<Range, QString> rangeOf(const Source& source, int span, Moment cursor) {
  const Steps& steps = source.steps();
  if (steps.list.empty()) return {source.device.wholeRange(), "The whole recording"};
  if (span == AllSteps)
    return {source.device.wholeRange(), "Sums over " + qt(countOf(std::ssize(steps.list), "step"))};
  const std::size_t atCursor =
      firstEndingFrom(steps.list, std::min(cursor, steps.list.back().last)) - steps.list.begin();
  const Range range =
      span == StepAtCursor ? steps.list[atCursor] : lastWholeStep(source.device, source.steps());
  const bool hasRss = std::ranges::any_of(source.device.moduleCalls | std::views::take(1),
                                          [](const ModuleCall& call) { return call.rssBefore.has_value(); });
  return {range,
          QString(span == Run && hasRss ? "RSS over the whole run, and the rest in step %1" : "Step %1")
              .arg(steps.numberAt(range.first).value_or(0))};
}

QSortFilterProxyModel* sortable(ModulesModel* model) {
  auto* proxy = new QSortFilterProxyModel(model);
  proxy->setSourceModel(model);
  proxy->setSortRole(ModulesModel::kSortRole);
  proxy->setFilterRole(ModulesModel::kShownRole);
  proxy->setFilterFixedString("true");
  return proxy;
}

}  // namespace

ModulesPanel::ModulesPanel(Session& session)
    : Panel(session, {&Session::scopeChanged}),
      caption_(captionLabel("modulesCaption")),
      layout_(new QComboBox),
      span_(new QComboBox),
      own_(new QCheckBox("Without children")),
      model_(new ModulesModel(this)),
      sorted_(sortable(model_)),
      tree_(makeTree(sorted_, ModulesModel::columns(), "modules")) {
  layout_->setObjectName("moduleLayout");
  layout_->addItems({"Costliest first", "As a tree"});
  span_->setObjectName("moduleSpan");
  span_->addItems({"RSS of the run, last step", "Last whole step", "Step at the cursor", "All steps"});
  own_->setObjectName("ownFigures");
  own_->setToolTip("Each module's own share, without what the modules inside it cost");
  tree_->setSortingEnabled(true);
  tree_->sortByColumn(0, Qt::AscendingOrder);
  arrange({caption_, own_, layout_, span_}, tree_);
  for (const QComboBox* box : {layout_, span_})
    connect(box, &QComboBox::currentIndexChanged, this, &ModulesPanel::invalidate);
  connect(own_, &QCheckBox::toggled, this, &ModulesPanel::invalidate);
  onRowChosen(tree_, [this](const QModelIndex& index) {
    choose(ModuleId(sorted_->mapToSource(index).internalId()));
  });
}

void ModulesPanel::clear() {
  lightJob_.cancel();
  model_->setRows({}, false);
}

void ModulesPanel::refresh() {
  span_->setEnabled(!session.range());
  layout_->setVisible(namesModules(session.source()));
  job.start(
      [view = session.view(), chosen = session.range(), span = span_->currentIndex(),
       cursor = session.cursor(), ranks = layout_->currentIndex() == 0] {
        const auto [range, caption] =
            chosen ? std::pair(*chosen, QString("The selected range")) : rangeOf(view->source, span, cursor);
        if (namesModules(view->source)) {
          const std::vector<ModuleRow> rows =
              span == Run && !chosen ? moduleCostsOfRun(*view, range) : moduleCosts(*view, range);
          return Table{view->sharedSource, ranks ? rankModules(rows) : rows, caption};
        }
        std::vector<ModuleRow> rows = frameModuleCosts(*view, range);
        const QString told =
            rows.size() > 1 ? caption + ", from forward frames alone." : "No stack has a forward frame.";
        return Table{view->sharedSource, std::move(rows),
                     told + " 'tidemark run' records modules by name, with RSS and activations."};
      },
      [this](Table table) { showTable(std::move(table)); });
}

void ModulesPanel::showTable(Table table) {
  constexpr std::size_t kAllOpen = 60;
  const bool small = table.rows.size() < kAllOpen;
  shown_ = std::move(table.source);
  caption_->setText(table.caption);
  if (!model_->setRows(std::move(table.rows), own_->isChecked())) {
    tree_->setRootIsDecorated(layout_->currentIndex() != 0 || !namesModules(*shown_));
    tree_->expandToDepth(small ? static_cast<int>(kAllOpen) : 1);
    tree_->setColumnWidth(
        0, namesModules(*shown_) ? tree_->fontMetrics().averageCharWidth() * 32 : width() * 3 / 5);
  }
  for (int column = 0; column < model_->columnCount(); ++column)
    tree_->setColumnHidden(column, !model_->knows(column));
}

void ModulesPanel::choose(ModuleId module) {
  const ModuleRow& row = model_->rowOf(module);
  if (row.members.size() > 1)
    return session.select(*shown_, Selection::ofModules(*shown_, row.members, qt(labelOf(row))));
  if (namesModules(*shown_))
    return session.selectModule(*shown_, row.members.empty() ? module : row.members.front());
  lightJob_.start(
      [source = shown_, module] {
        return std::make_shared<const BlockMask>(blocksOfFrameModule(*source, module));
      },
      [this, source = shown_, title = qt(row.name)](std::shared_ptr<const BlockMask> lit) {
        session.select(*source, {.title = title, .lit = std::move(lit)});
      });
}

void ModulesPanel::showSelection() {
  if (!shown_ || !namesModules(*shown_)) return;
  const Selection& selection = session.selection();
  const Source& source = session.source();
  const ModuleId module =
      selection.block == kNoBlock
          ? selection.module
          : source.recording->contexts[source.device.blocks[selection.block].context].module;
  // A group has no one module, and its row is chosen already.
  if (module != kNoModule || !selection.lit)
    showRow(tree_, sorted_->mapFromSource(model_->indexOfModule(module)));
}

}  // namespace tidemark
