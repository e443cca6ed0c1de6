#pragma once

#include <QAbstractScrollArea>

#include "core/analysis/allocator/segment_map.h"
#include "widgets/session/session.h"

namespace tidemark {

/// A bar for each segment, grouped by stream and pool, with its live blocks in place and free space blank.
class AddressMap : public QAbstractScrollArea {
  Q_OBJECT

 public:
  explicit AddressMap(Session& session);

  /// The rows are of the session's view.
  void setRows(std::vector<SegmentRow> rows);
  /// Scrolls to the selected block.
  void showSelection();
  /// In the viewport; empty if the block is in no segment now.
  QRectF boxOf(BlockId block) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  /// A segment, or the heading above the first of a group.
  struct Line {
    std::size_t row;
    bool heading;
  };

  int lineHeight() const { return fontMetrics().height() + 2; }
  int labelWidth() const { return fontMetrics().horizontalAdvance("1000.0 MiB") + 12; }
  const SegmentRow* rowAt(double y) const;
  QRectF barOf(std::size_t line) const;
  QRectF boxIn(const QRectF& bar, const SegmentRow& row, BlockId block) const;
  BlockId blockAt(QPointF point) const;
  void updateScrollBar();

  Session& session_;
  /// The session's may be ahead of these, until the next rows are ready.
  std::shared_ptr<const View> view_;
  std::shared_ptr<const BlockMask> lit_;
  BlockId selected_ = kNoBlock;
  std::vector<SegmentRow> rows_;
  std::vector<Line> lines_;
  Bytes largest_ = 1;
};

}  // namespace tidemark
