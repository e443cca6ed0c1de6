#include "widgets/session/session.h"

#include "core/base/errors.h"
#include "core/query/query.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

Session::Session(QObject* parent) : QObject(parent) {
  for (const LatestJob* job : {&openJob_, &viewJob_, &summaryJob_, &searchJob_, &updateJob_}) {
    connect(job, &LatestJob::failed, this, &Session::failed);
  }
  updateTimer_.setSingleShot(true);
  updateTimer_.setInterval(10);
  updateTimer_.callOnTimeout(this, &Session::applyUpdate);
}

void Session::open(Loader loader, const std::string& device, const std::shared_ptr<Progress>& progress) {
  const auto load = [loader = std::move(loader), device, progress, hints = hints_, filter = filter_] {
    const std::shared_ptr<const Recording> recording = loader(*progress);
    requireDevice(*recording);
    const std::size_t slot = device.empty() ? busiestDevice(*recording) : findDevice(*recording, device);
    return std::pair(slot,
                     std::make_shared<const View>(std::make_shared<Source>(recording, slot, hints), filter));
  };
  const auto show = [this, named = !device.empty()](auto loaded) {
    viewJob_.cancel();
    cancelUpdates();
    deviceChosen_ = named;
    slot_ = loaded.first;
    adopt(std::move(loaded.second));
    Q_EMIT opened();
    if (view_->filter.text() != filter_.text() || source().hints != hints_) rebuildView();
  };
  openJob_.start(load, show, progress);
}

void Session::setDevice(std::size_t slot) {
  slot_ = slot;
  deviceChosen_ = true;
  rebuildView();
}

void Session::setHints(Hints hints) {
  hints_ = std::move(hints);
  rebuildView();
}

void Session::setFilter(Filter filter) {
  filter_ = std::move(filter);
  rebuildView();
}

void Session::rebuildView() {
  ++queryVersion_;
  if (!view_) return;
  viewJob_.start(
      [source = view_->sharedSource, slot = slot_, hints = hints_, filter = filter_] {
        const bool same = &source->device == &source->recording->devices[slot] && source->hints == hints;
        return std::make_shared<const View>(
            same ? source : std::make_shared<Source>(source->recording, slot, hints), filter);
      },
      [this](std::shared_ptr<const View> view) { adopt(std::move(view)); });
}

void Session::adopt(std::shared_ptr<const View> view) {
  const std::shared_ptr<const View> previous = std::exchange(view_, std::move(view));
  const bool newSource = !previous || &previous->source != &source();
  if (newSource) {
    summary_.reset();
    selection_ = {};
    found_.reset();
    forecast_.reset();
  }
  if (!previous || &previous->source.device != &source().device) {
    cursor_ = source().levels.peak().moment;
    range_.reset();
    Q_EMIT deviceChanged();
  }
  if (newSource) Q_EMIT sourceChanged();
  summaryJob_.start(
      [view = view_, earlier = summary_] {
        return std::make_shared<const Summary>(earlier ? refilter(*earlier, view) : summarize(view));
      },
      [this](std::shared_ptr<const Summary> summary) {
        summary_ = std::move(summary);
        Q_EMIT summaryChanged();
      });
  Q_EMIT viewChanged();
  if (newSource) search();
}

void Session::setSearch(Filter search) {
  ++queryVersion_;
  search_ = std::move(search);
  selection_ = {};
  if (view_) this->search();
}

void Session::search() {
  searchJob_.cancel();
  if (search_.empty()) {
    found_.reset();
    Q_EMIT selectionChanged();
    return;
  }
  searchJob_.start(
      [view = view_, search = search_] {
        return std::make_shared<const BlockMask>(search.apply(view->source));
      },
      [this](std::shared_ptr<const BlockMask> found) {
        found_ = std::move(found);
        Q_EMIT selectionChanged();
      });
}

void Session::setOwnCodeOnly(bool on) {
  ownCodeOnly_ = on;
  Q_EMIT foldChanged();
}

void Session::setCursor(Moment moment) {
  moment = std::min(moment, source().device.lastMoment());
  if (moment == cursor_ && !range_) return;
  cursor_ = moment;
  range_.reset();
  Q_EMIT scopeChanged();
}

void Session::setRange(std::optional<Range> range) {
  if (range) range->first = std::min(range->first, range->last);  // a step may have no event
  if (range == range_) return;
  range_ = range;
  if (range) cursor_ = view_->levels().peak(*range).moment;
  Q_EMIT scopeChanged();
}

void Session::reveal(Moment moment) {
  setCursor(moment);
  Q_EMIT revealRequested({cursor_, cursor_});
}

void Session::select(Selection selection) {
  selection_ = std::move(selection);
  Q_EMIT selectionChanged();
}

void Session::setForecast(std::shared_ptr<const Forecast> forecast) {
  if (forecast == forecast_) return;
  forecast_ = std::move(forecast);
  Q_EMIT forecastChanged();
}

std::function<std::vector<BlockId>()> Session::scope() const {
  return [view = view_, range = range_, cursor = cursor_] {
    return range ? view->allocatedIn(*range) : view->liveAt(cursor);
  };
}

QString Session::describeScope() const {
  if (range_)
    return QString("Allocated in events %1 to %2").arg(countText(range_->first), countText(range_->last));
  if (!source().device.has.history) return "Alive at the snapshot";
  if (cursor_ == source().levels.peak().moment) return "Alive at the peak";
  return cursor_ == source().device.lastMoment() ? "Alive at the end"
                                                 : "Alive at event " + countText(cursor_);
}

}  // namespace tidemark
