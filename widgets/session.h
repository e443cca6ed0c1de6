#pragma once

#include <QObject>

#include "core/report/findings.h"
#include "widgets/common/latest_job.h"

namespace tidemark {

/// What the user has picked: one allocation, or a group with a stack that is typical of it.
struct Selection {
  BlockId block = kNoBlock;
  StackId stack = kEmptyStack;
  QString title;
  QString description;
  /// The blocks to light; null if nothing is selected.
  std::shared_ptr<const BlockMask> lit;
};

/// The one query that every view shows: a source, a filter, a moment or range, and a selection.
class Session : public QObject {
  Q_OBJECT

 public:
  using Loader = std::function<std::shared_ptr<const Recording>(Progress&)>;

  explicit Session(QObject* parent = nullptr);

  /// What is open stays so until this succeeds. With no `device`, the busiest is shown.
  void open(Loader loader, const std::string& device = {},
            const std::shared_ptr<Progress>& progress = std::make_shared<Progress>());
  void cancelOpening() { openJob_.cancel(); }
  /// Null unless a file is being opened.
  const Progress* opening() const { return openJob_.progress(); }

  void setDevice(std::size_t slot);
  void setHints(Hints hints);
  void setFilter(Filter filter);
  /// Dims what does not match, without hiding it.
  void setSearch(Filter search);
  void setOwnCodeOnly(bool on);
  /// Also drops the range.
  void setCursor(Moment moment);
  void setRange(std::optional<Range> range);
  /// Moves the cursor and brings it into view.
  void reveal(Moment moment);

  void select(Selection selection);
  void selectBlock(BlockId block);
  void selectTrend(const Trend& trend);
  void selectNode(const CallTree& tree, CallTree::NodeId node);

  /// Null until something is open.
  const std::shared_ptr<const View>& view() const { return view_; }
  const Source& source() const { return view_->source; }
  /// Null until the analyses of this source have ended; only then may the window's thread ask it for them.
  const std::shared_ptr<const Summary>& summary() const { return summary_; }
  const Hints& hints() const { return hints_; }
  std::size_t deviceSlot() const { return slot_; }
  bool ownCodeOnly() const { return ownCodeOnly_; }
  Moment cursor() const { return cursor_; }
  const std::optional<Range>& range() const { return range_; }
  const Selection& selection() const { return selection_; }
  /// The selection's blocks, else the search's, else null.
  const std::shared_ptr<const BlockMask>& lit() const { return selection_.lit ? selection_.lit : found_; }

  /// Finds, on any thread, the blocks allocated in the range, or with none, those alive at the cursor.
  std::function<std::vector<BlockId>()> scope() const;
  /// "Alive at the peak", or the like.
  QString describeScope() const;

 Q_SIGNALS:
  void opened();
  void failed(const QString& message);
  /// Another device or recording: block ids and moments mean something else now.
  void deviceChanged();
  void viewChanged();
  void summaryChanged();
  void scopeChanged();
  void foldChanged();
  /// Also when the search changes what is lit.
  void selectionChanged();
  void revealRequested(tidemark::Range range);

 private:
  void rebuildView();
  void adopt(std::shared_ptr<const View> view);
  void search();

  LatestJob openJob_;
  LatestJob viewJob_;
  LatestJob summaryJob_;
  LatestJob searchJob_;
  std::size_t slot_ = 0;
  Hints hints_;
  Filter filter_;
  Filter search_;
  bool ownCodeOnly_ = true;
  std::shared_ptr<const View> view_;
  std::shared_ptr<const Summary> summary_;
  Moment cursor_ = 0;
  std::optional<Range> range_;
  Selection selection_;
  std::shared_ptr<const BlockMask> found_;
};

}  // namespace tidemark
