#include "core/query/query.h"
#include "widgets/session/session.h"

namespace tidemark {

void Session::update(Loader loader, bool follow) {
  nextLoader_ = std::move(loader);
  follow_ = follow;
  prepareUpdate();
}

void Session::cancelUpdates() {
  updateJob_.cancel();
  nextLoader_ = nullptr;
  readyUpdate_.reset();
  wasFollowing_ = false;
}

void Session::prepareUpdate() {
  if (!view_ || !nextLoader_ || updateJob_.progress() || readyUpdate_) return;
  const Device& shown = source().recording->devices[slot_];
  const auto progress = std::make_shared<Progress>();
  updateJob_.start(
      [loader = std::exchange(nextLoader_, nullptr), progress, identity = std::pair(shown.kind, shown.index),
       chosen = deviceChosen_, hints = hints_, filter = filter_, search = search_,
       version = queryVersion_]() -> std::optional<Update> {
        const std::shared_ptr<const Recording> recording = loader(*progress);
        const std::vector<Device>& devices = recording->devices;
        if (devices.empty()) return std::nullopt;
        const auto same = std::ranges::find(
            devices, identity, [](const Device& device) { return std::pair(device.kind, device.index); });
        // A trainer starts on the CPU, and is then more likely wanted on its GPU.
        std::size_t slot = busiestDevice(*recording);
        if (same != devices.end() && (chosen || devices[slot].kind == same->kind))
          slot = same - devices.begin();
        const auto view =
            std::make_shared<const View>(std::make_shared<Source>(recording, slot, hints), filter);
        return Update{
            slot, std::make_shared<const Summary>(summarize(view)),
            search.empty() ? nullptr : std::make_shared<const BlockMask>(search.apply(view->source)),
            version};
      },
      [this](std::optional<Update> update) {
        readyUpdate_ = std::move(update);
        applyUpdate();
      },
      progress);
}

void Session::applyUpdate() {
  if (!readyUpdate_) return prepareUpdate();
  std::erase(awaited_, nullptr);
  if (viewJob_.progress() ||
      std::ranges::any_of(awaited_, [](const LatestJob* job) { return job->progress(); }))
    return updateTimer_.start();
  const Update update = *std::exchange(readyUpdate_, std::nullopt);
  if (update.queryVersion == queryVersion_) {
    continueWith(update);
  } else if (!nextLoader_) {
    nextLoader_ = [recording = update.summary->source().recording](Progress&) { return recording; };
  }
  prepareUpdate();
}

void Session::continueWith(const Update& update) {
  const Source& after = update.summary->source();
  slot_ = update.slot;
  if (after.device.kind != source().device.kind || after.device.index != source().device.index) {
    wasFollowing_ = false;
    adopt(update.summary->view);
    Q_EMIT updated();
    return;
  }
  summaryJob_.cancel();
  searchJob_.cancel();
  const std::shared_ptr<const View> before = std::exchange(view_, update.summary->view);
  const Continuation continuation(before->source, after);
  const bool atEnd =
      follow_ && (!wasFollowing_ || (!range_ && cursor_ == before->source.device.lastMoment()));
  wasFollowing_ = follow_;
  summary_ = update.summary;
  found_ = update.found;
  selection_ = selection_.carried(before->source, after);
  cursor_ = atEnd ? after.device.lastMoment() : continuation.moment(cursor_);
  if (atEnd) range_.reset();
  if (range_) range_ = Range{continuation.moment(range_->first), continuation.moment(range_->last)};
  updating_ = true;
  Q_EMIT deviceContinued(continuation, atEnd);
  Q_EMIT sourceChanged();
  Q_EMIT viewChanged();
  updating_ = false;
  Q_EMIT updated();
}

}  // namespace tidemark
