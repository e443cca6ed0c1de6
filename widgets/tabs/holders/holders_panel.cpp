#include "widgets/tabs/holders/holders_panel.h"

#include <QTreeView>

#include "core/analysis/leaks/trend_holders.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

HoldersPanel::HoldersPanel(Session& session)
    : Panel(session, {&Session::scopeChanged}),
      caption_(captionLabel("holdersCaption")),
      model_(new HoldersModel(this)),
      tree_(makeTree(model_, HoldersModel::columns(), "holders")) {
  arrange({caption_}, tree_);
  connect(tree_, &QTreeView::expanded, this,
          [this](const QModelIndex& index) { isOpen_[model_->holderAt(index)] = true; });
  connect(tree_, &QTreeView::collapsed, this,
          [this](const QModelIndex& index) { isOpen_[model_->holderAt(index)] = false; });
  connect(&session, &Session::opened, this, [this] { isOpen_.clear(); });
  onRowChosen(tree_, [this](const QModelIndex& index) {
    const std::shared_ptr<const Source> source = model_->source();
    this->session.select(*source, Selection::ofHolder(*source, model_->holderAt(index)));
  });
}

void HoldersPanel::refresh() {
  job.start(
      [view = session.view(), scope = session.scope(),
       moment = session.range() ? session.range()->last : session.cursor()] {
        return std::pair(view->sharedSource, buildHolderTree(view->source, scope(), moment,
                                                             growthByHolder(trendsThatMatter(*view))));
      },
      [this](std::pair<std::shared_ptr<const Source>, HolderTree> found) {
        showTree(std::move(found.first), std::move(found.second));
      });
}

void HoldersPanel::showTree(std::shared_ptr<const Source> source, HolderTree tree) {
  QString caption =
      QString("%1: %2 with a holder.").arg(session.describeScope(), bytesText(tree.nodes[0].total.bytes));
  if (tree.unknown.bytes > 0)
    caption += QString(" No search met the other %1.").arg(bytesText(tree.unknown.bytes));
  caption_->setText(caption);
  model_->setTree(std::move(source), std::move(tree));
  const std::vector<HolderTree::Node>& nodes = model_->tree().nodes;
  for (std::size_t node = 1; node < nodes.size(); ++node) {
    const auto chosen = isOpen_.find(nodes[node].total.holder);
    if (chosen != isOpen_.end() ? chosen->second : nodes[node].bytesPerStep > 0)
      tree_->expand(model_->indexOf(node));
  }
  showSelection();
}

void HoldersPanel::clear() {
  model_->setTree(nullptr, {});
}

void HoldersPanel::showSelection() {
  const Selection& selection = session.selection();
  const HolderId holder = selection.block == kNoBlock
                              ? selection.holder
                              : holderNear(session.source().device, selection.block, session.cursor());
  const std::vector<HolderTree::Node>& nodes = model_->tree().nodes;
  const auto node =
      std::ranges::find(nodes, holder, [](const HolderTree::Node& each) { return each.total.holder; });
  showRow(tree_, node == nodes.end() ? QModelIndex() : model_->indexOf(node - nodes.begin()));
}

}  // namespace tidemark
