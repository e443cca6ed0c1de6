#include "widgets/tabs/scope_panel.h"

#include <QBoxLayout>

#include "widgets/common/color_key.h"
#include "widgets/common/theme.h"

namespace tidemark {

ScopePanel::ScopePanel(Session& session)
    : Panel(session, {&Session::scopeChanged}),
      caption_(plainLabel()),
      categories_(new QLabel),
      sites_(new CallTreeView(session, "sites")) {
  caption_->setObjectName("scope");
  categories_->setObjectName("categories");
  categories_->setTextFormat(Qt::RichText);
  categories_->setWordWrap(true);
  categories_->setIndent(4);
  categories_->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
  arrange({caption_}, sites_);
  static_cast<QBoxLayout*>(layout())->insertWidget(1, categories_);
  connect(categories_, &QLabel::linkActivated, this, [this](const QString& link) {
    this->session.select(Selection::ofCategory(this->session.source(), static_cast<Category>(link.toInt())));
  });
}

void ScopePanel::refresh() {
  job.start(
      [source = session.view()->sharedSource, scope = session.scope()] {
        const std::vector<BlockId> blocks = scope();
        auto tree = std::make_shared<const SourcedTree>(
            SourcedTree{source, buildCallTree(*source, blocks, TreeShape::BySite)});
        return std::pair(std::move(tree), breakDown(source->device, source->categories(), blocks));
      },
      [this](const auto& result) {
        const CallTree::Node& root = result.first->tree.root();
        caption_->setText(
            QString("%1: %2 requested in %3")
                .arg(session.describeScope(), bytesText(root.bytes), qt(countOf(root.count, "block"))));
        showBreakdown(result.second);
        sites_->setTree(result.first);
      });
}

void ScopePanel::clear() {
  caption_->clear();
  categories_->clear();
  sites_->setTree(nullptr);
}

void ScopePanel::showBreakdown(const Breakdown& breakdown) {
  const Theme theme(palette());
  const auto unbroken = [](QString text) { return text.replace(' ', "&nbsp;"); };
  QStringList entries;
  for (const Category category : breakdown.ranked()) {
    entries << QString("<a href='%1' style='color:%2; text-decoration:none'>%3</a>&nbsp;%4")
                   .arg(QString::number(static_cast<int>(category)), theme.link.name(),
                        colorKey(theme.category(category), nameOf(category)),
                        unbroken(bytesText(breakdown[category])));
  }
  if (breakdown.rounding > 0) entries << unbroken("+ rounding " + bytesText(breakdown.rounding));
  categories_->setText(entries.join(" &nbsp;"));
}

}  // namespace tidemark
