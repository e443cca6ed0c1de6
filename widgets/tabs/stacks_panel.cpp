#include "widgets/tabs/stacks_panel.h"

#include <QCheckBox>
#include <QComboBox>
#include <QScrollArea>
#include <QStackedWidget>

#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

enum Shape : std::uint8_t { TopDown, BottomUp, Flame };

}  // namespace

StacksPanel::StacksPanel(Session& session)
    : Panel(session, {&Session::scopeChanged, &Session::foldChanged}),
      caption_(plainLabel()),
      shape_(new QComboBox),
      plumbing_(new QCheckBox("Show plumbing")),
      pages_(new QStackedWidget),
      tree_(new CallTreeView(session, "stacks")),
      flame_(new FlameGraph(session)) {
  shape_->setObjectName("shape");
  shape_->addItems({"Top-down", "Bottom-up", "Flame graph"});
  plumbing_->setObjectName("plumbing");
  plumbing_->setToolTip("Show every frame, with those of the interpreter and of PyTorch's dispatcher");
  auto* scroller = new QScrollArea;
  scroller->setWidgetResizable(true);
  scroller->setWidget(flame_);
  pages_->addWidget(tree_);
  pages_->addWidget(scroller);
  arrange({caption_, plumbing_, shape_}, pages_);
  connect(shape_, &QComboBox::currentIndexChanged, this, &StacksPanel::invalidate);
  connect(plumbing_, &QCheckBox::toggled, this, &StacksPanel::invalidate);
}

void StacksPanel::refresh() {
  const int shape = shape_->currentIndex();
  Fold fold = session.ownCodeOnly() ? Fold::OwnCode : Fold::NoPlumbing;
  if (plumbing_->isChecked()) fold = Fold::Nothing;
  job.start(
      [source = session.view()->sharedSource, scope = session.scope(), shape, fold] {
        const TreeShape treeShape = shape == BottomUp ? TreeShape::BottomUp : TreeShape::TopDown;
        return std::make_shared<const SourcedTree>(
            SourcedTree{source, buildCallTree(*source, scope(), treeShape, fold)});
      },
      [this, shape](const std::shared_ptr<const SourcedTree>& tree) {
        const CallTree::Node& root = tree->tree.root();
        caption_->setText(
            QString("%1: %2 requested in %3")
                .arg(session.describeScope(), bytesText(root.bytes), qt(countOf(root.count, "block"))));
        pages_->setCurrentIndex(shape == Flame);
        tree_->setTree(shape == Flame ? nullptr : tree, shape == TopDown);
        flame_->setTree(shape == Flame ? tree : nullptr);
      });
}

void StacksPanel::clear() {
  tree_->setTree(nullptr);
  flame_->setTree(nullptr);
}

void StacksPanel::showSelection() {
  tree_->showSelection();
  flame_->showSelection();
}

}  // namespace tidemark
