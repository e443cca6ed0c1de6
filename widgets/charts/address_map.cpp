#include "widgets/charts/address_map.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

#include "widgets/charts/timeline/band_image.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

AddressMap::AddressMap(Session& session) : session_(session) {
  setObjectName("addressMap");
  setFocusPolicy(Qt::NoFocus);  // the events beside it are what keys step through
  setAccessibleName("Address map of segments and blocks");
}

void AddressMap::setRows(std::vector<SegmentRow> rows) {
  view_ = session_.view();
  lit_ = session_.lit();
  rows_ = std::move(rows);
  lines_.clear();
  largest_ = 1;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (i == 0 || rows_[i].stream != rows_[i - 1].stream || rows_[i].pool != rows_[i - 1].pool)
      lines_.push_back({i, true});
    lines_.push_back({i, false});
    largest_ = std::max(largest_, rows_[i].size);
  }
  updateScrollBar();
  viewport()->update();
}

void AddressMap::updateScrollBar() {
  const int visible = viewport()->height() / lineHeight();
  verticalScrollBar()->setPageStep(visible);
  verticalScrollBar()->setRange(0, static_cast<int>(lines_.size()) - visible);
}

void AddressMap::resizeEvent(QResizeEvent* /*event*/) {
  updateScrollBar();
}

QRectF AddressMap::barOf(std::size_t line) const {
  // Lengths go by the square root of a segment's size, or 2 MiB segments would vanish beside large ones.
  const double share =
      std::sqrt(static_cast<double>(rows_[lines_[line].row].size) / static_cast<double>(largest_));
  const double y = (static_cast<double>(line) - verticalScrollBar()->value()) * lineHeight();
  return {static_cast<double>(labelWidth()), y + 2,
          std::max((viewport()->width() - labelWidth() - 8) * share, 1.0), lineHeight() - 4.0};
}

QRectF AddressMap::boxIn(const QRectF& bar, const SegmentRow& row, BlockId block) const {
  const Block& placed = view_->source.device.blocks[block];
  const double scale = bar.width() / static_cast<double>(row.size);
  return {bar.left() + (scale * static_cast<double>(placed.address - row.address)), bar.top(),
          std::max(scale * static_cast<double>(placed.size), 1.0), bar.height()};
}

QRectF AddressMap::boxOf(BlockId block) const {
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    const std::vector<BlockId>& blocks = rows_[lines_[line].row].blocks;
    if (!lines_[line].heading && std::ranges::find(blocks, block) != blocks.end())
      return boxIn(barOf(line), rows_[lines_[line].row], block);
  }
  return {};
}

void AddressMap::showSelection() {
  if (!view_ || &view_->source != &session_.source()) return;
  lit_ = session_.lit();
  const bool moved = std::exchange(selected_, session_.selection().block) != session_.selection().block;
  const QRectF box = moved ? boxOf(selected_) : QRectF();
  if (!box.isEmpty() && (box.top() < 0 || box.bottom() > viewport()->height())) {
    verticalScrollBar()->setValue(verticalScrollBar()->value() +
                                  qFloor((box.top() - (viewport()->height() / 2.0)) / lineHeight()));
  }
  viewport()->update();
}

void AddressMap::paintEvent(QPaintEvent* /*event*/) {
  if (lines_.empty()) return;
  QPainter painter(viewport());
  const Theme theme(palette());
  BlockColors colors(view_->source, theme, ColorBy::Site, lit_);
  for (std::size_t line = verticalScrollBar()->value(); line < lines_.size(); ++line) {
    const SegmentRow& row = rows_[lines_[line].row];
    const QRectF bar = barOf(line);
    if (bar.top() > viewport()->height()) break;
    const QRectF label(4, bar.top() - 2, labelWidth() - 10, lineHeight());
    if (lines_[line].heading) {
      const QString pool = row.pool == PoolId()
                               ? "default pool"
                               : QString("private pool (%1, %2)").arg(row.pool.first).arg(row.pool.second);
      painter.setPen(theme.text);
      painter.drawText(label, Qt::AlignVCenter | Qt::TextDontClip,
                       QString("Stream %1, %2").arg(hexText(row.stream), pool));
      continue;
    }
    painter.setPen(theme.faintText);
    painter.drawText(label, Qt::AlignRight | Qt::AlignVCenter, bytesText(row.size));
    double paintedTo = 0;
    for (const BlockId id : row.blocks) {
      const QRectF box = boxIn(bar, row, id);
      if (box.right() < paintedTo + 0.5 && id != selected_) continue;
      paintedTo = box.right();
      // A hidden block still takes its place, so it must not look free.
      painter.fillRect(box.adjusted(0, 0, box.width() > 4 ? -1 : 0, 0),
                       view_->shows(id) ? QColor(colors.of(id)) : theme.grid);
    }
    painter.setPen(Theme::mix(theme.background, theme.text, 0.4));
    painter.drawRect(bar.toRect().adjusted(0, 0, -1, -1));
  }
}

const SegmentRow* AddressMap::rowAt(double y) const {
  const std::size_t line = verticalScrollBar()->value() + qFloor(y / lineHeight());
  return line < lines_.size() && !lines_[line].heading ? &rows_[lines_[line].row] : nullptr;
}

BlockId AddressMap::blockAt(QPointF point) const {
  const SegmentRow* row = rowAt(point.y());
  if (!row) return kNoBlock;
  const std::size_t line = verticalScrollBar()->value() + qFloor(point.y() / lineHeight());
  const QRectF bar = barOf(line);
  const auto found = std::ranges::find_if(row->blocks, [&](BlockId id) {
    const QRectF box = boxIn(bar, *row, id);
    return box.left() <= point.x() && point.x() <= box.right();
  });
  return found == row->blocks.end() ? kNoBlock : *found;
}

void AddressMap::mousePressEvent(QMouseEvent* event) {
  if (!lines_.empty())
    session_.select(view_->source, Selection::ofBlock(view_->source, blockAt(event->position())));
}

bool AddressMap::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString text;
  if (const SegmentRow* row = rowAt(help->pos().y())) {
    const Source& source = view_->source;
    if (const BlockId id = blockAt(help->pos()); id != kNoBlock) {
      text =
          qt(source.sites.label(source.siteOf(id))) + ": " + bytesText(source.device.blocks[id].size) + "\n";
    }
    text = plainTip(text + QString("%1 at %2: %3 free, at most %4 in one piece")
                               .arg(row->expandable ? "Expandable segment" : "Segment", hexText(row->address),
                                    bytesText(row->freeBytes), bytesText(row->largestFree)));
  }
  QToolTip::showText(help->globalPos(), text, this);
  return true;
}

}  // namespace tidemark
