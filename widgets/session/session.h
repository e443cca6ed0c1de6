#pragma once

#include <QObject>
#include <QPointer>
#include <QTimer>

#include "core/analysis/compare/continuation.h"
#include "core/findings/findings.h"
#include "widgets/common/latest_job.h"
#include "widgets/session/forecast.h"
#include "widgets/session/selection.h"

namespace tidemark {

/// The one query that every view shows: a source, a filter, a moment or range, and a selection.
/// session_updates.cpp follows a running process.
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

  /// Replaces what is open with a later recording of the same process, once that is analysed and the views
  /// have caught up with the last. The query stays. Calls that come faster than that collapse into the
  /// newest. With `follow` the cursor goes to the end, and stays there until the user moves it.
  void update(Loader loader, bool follow);
  void cancelUpdates();
  /// An update waits while this job is busy.
  void waitFor(const LatestJob& job) { awaited_.emplace_back(&job); }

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
  /// For a view that may still show the recording before the last update: `of` is its source.
  void select(const Source& of, const Selection& selection) { select(selection.carried(of, source())); }
  void selectBlock(BlockId block) { select(Selection::ofBlock(source(), block)); }
  void selectModule(const Source& of, ModuleId module) { select(of, Selection::ofModule(of, module)); }
  /// Null for none.
  void setForecast(std::shared_ptr<const Forecast> forecast);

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
  const std::shared_ptr<const Forecast>& forecast() const { return forecast_; }
  /// True while the signals of an update are sent: the new source continues the old.
  bool isUpdating() const { return updating_; }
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
  /// Instead of that, in an update. With `atEnd`, the cursor follows the end.
  void deviceContinued(const tidemark::Continuation& continuation, bool atEnd);
  /// After either of those, or new hints; before viewChanged().
  void sourceChanged();
  void updated();
  void forecastChanged();
  void viewChanged();
  void summaryChanged();
  void scopeChanged();
  void foldChanged();
  /// Also when the search changes what is lit.
  void selectionChanged();
  void revealRequested(tidemark::Range range);

 private:
  /// A later recording, with all that the views need of it.
  struct Update {
    std::size_t slot = 0;
    std::shared_ptr<const Summary> summary;
    std::shared_ptr<const BlockMask> found;
    /// The value of `queryVersion_` that it was made for.
    int queryVersion = 0;
  };

  void rebuildView();
  void adopt(std::shared_ptr<const View> view);
  void search();
  void prepareUpdate();
  void applyUpdate();
  void continueWith(const Update& update);

  LatestJob openJob_;
  LatestJob viewJob_;
  LatestJob summaryJob_;
  LatestJob searchJob_;
  LatestJob updateJob_;
  std::vector<QPointer<const LatestJob>> awaited_;
  Loader nextLoader_;
  std::optional<Update> readyUpdate_;
  QTimer updateTimer_;
  int queryVersion_ = 0;
  bool follow_ = false;
  bool wasFollowing_ = false;
  bool updating_ = false;
  /// Until then, an update shows the busiest.
  bool deviceChosen_ = false;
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
  std::shared_ptr<const Forecast> forecast_;
};

}  // namespace tidemark
