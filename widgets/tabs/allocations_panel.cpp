#include "widgets/tabs/allocations_panel.h"

#include <QCheckBox>
#include <QHeaderView>

#include "core/analysis/stacks/block_order.h"
#include "core/index/identity.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"
#include "widgets/details/block_text.h"

namespace tidemark {
namespace {

/// In the order of BlockKey.
const std::vector<Column> kColumns{{"Site"},
                                   {"Tensor"},
                                   {"Holder"},
                                   {"Requested", 11, true},
                                   {"Block", 9, true, true},
                                   {"Category", 12},
                                   {"Made at", 8, true},
                                   {"Freed at", 8, true},
                                   {"Lifetime", 9, true},
                                   {"Stream", 7, true, true},
                                   {"Address", 14, true, true}};

Cell cellOf(const Source& source, const Theme& theme, BlockId id, BlockKey key) {
  const Block& block = source.device.blocks[id];
  const SiteId site = source.siteOf(id);
  switch (key) {
    case BlockKey::Site:
      return {qt(source.sites.label(site)), qt(source.sites.location(site)),
              theme.site(source, source.mainLines().ofStack[block.stack])};
    case BlockKey::Tensor: {
      const Identity identity = identityOf(source, id);
      QStringList parts{qt(identity.tensor()),
                        qt(identity.name.empty() ? identity.operatorName : identity.name)};
      parts.removeAll("");
      return {parts.join("  "), parts.join('\n')};
    }
    case BlockKey::Holder: {
      const QString path = qt(pathOf(*source.recording, mainHolderOf(source.device, id)));
      return {path, path};
    }
    case BlockKey::Requested: return {bytesText(block.requested), countText(block.requested) + " bytes"};
    case BlockKey::Size: return {bytesText(block.size), countText(block.size) + " bytes"};
    case BlockKey::Category: return {qt(nameOf(source.categories()[id]))};
    case BlockKey::Born: return {block.born == 0 ? "before" : countText(block.born)};
    case BlockKey::Freed: return {block.freed == kNever ? "never" : countText(block.freed)};
    case BlockKey::Lifetime: return {lifetimeText(source.device, block)};
    case BlockKey::Stream: return {hexText(source.recording->contexts[block.context].stream)};
    case BlockKey::Address: return {hexText(block.address)};
  }
  return {};
}

}  // namespace

AllocationsPanel::AllocationsPanel(Session& session)
    : Panel(session, {}),
      caption_(plainLabel()),
      everything_(new QCheckBox("Whole recording")),
      model_(new RowModel(kColumns, this)),
      table_(makeTable(model_, "allocations")) {
  everything_->setObjectName("wholeRecording");
  arrange({caption_, everything_}, table_);
  QHeaderView* header = table_->horizontalHeader();
  header->setSortIndicatorShown(true);
  header->setSortIndicator(static_cast<int>(BlockKey::Requested), Qt::DescendingOrder);
  connect(header, &QHeaderView::sortIndicatorChanged, this, &AllocationsPanel::invalidate);
  connect(everything_, &QCheckBox::toggled, this, &AllocationsPanel::invalidate);
  connect(&session, &Session::scopeChanged, this, [this] {
    if (!everything_->isChecked()) invalidate();
  });
  onRowChosen(table_, [this](const QModelIndex& index) {
    this->session.select(*source_, Selection::ofBlock(*source_, rows_[index.row()]));
  });
  connect(table_, &QTableView::activated, this, [this] {
    if (this->session.selection().block == kNoBlock) return;
    const Device& device = this->session.source().device;
    const Block& block = device.blocks[this->session.selection().block];
    Q_EMIT this->session.revealRequested({block.born, std::min(block.freed, device.lastMoment())});
  });
}

void AllocationsPanel::refresh() {
  const auto key = static_cast<BlockKey>(table_->horizontalHeader()->sortIndicatorSection());
  const bool descending = table_->horizontalHeader()->sortIndicatorOrder() == Qt::DescendingOrder;
  const bool everything = everything_->isChecked();
  job.start(
      [view = session.view(), scope = session.scope(), key, descending, everything] {
        std::vector<BlockId> blocks =
            everything ? view->allocatedIn(view->source.device.wholeRange()) : scope();
        sortBlocks(view->source, view->source.categories(), key, descending, blocks);
        return blocks;
      },
      [this, everything](std::vector<BlockId> blocks) {
        source_ = session.view()->sharedSource;
        rows_ = std::move(blocks);
        caption_->setText(
            QString("%1: %2").arg(everything ? "In the whole recording" : session.describeScope(),
                                  qt(countOf(std::ssize(rows_), "block"))));
        table_->setColumnHidden(static_cast<int>(BlockKey::Tensor), source_->recording->origins.size() == 1);
        table_->setColumnHidden(static_cast<int>(BlockKey::Holder), source_->device.searches.empty());
        model_->setRows(rows_.size(), [this](int row, int column) {
          return cellOf(*source_, Theme(palette()), rows_[row], static_cast<BlockKey>(column));
        });
        showSelection();
      });
}

void AllocationsPanel::clear() {
  model_->setRows(0, {});
  rows_.clear();
  source_.reset();
}

void AllocationsPanel::showSelection() {
  if (source_.get() != &session.source()) return;
  const auto row = std::ranges::find(rows_, session.selection().block);
  showRow(table_, model_->index(static_cast<int>(row - rows_.begin()), 0));
}

}  // namespace tidemark
