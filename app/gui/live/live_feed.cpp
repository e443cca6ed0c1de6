#include "app/gui/live/live_feed.h"

#include <QFile>

#include "core/files/open.h"
#include "core/files/output_file.h"
#include "core/files/standard_input.h"

namespace tidemark {
namespace {

/// Little enough to analyse several times a second. An event takes some 8 bytes.
constexpr Bytes kShownWhileRunning = 2 * kMiB;
constexpr Bytes kKept = 32 * kMiB;

}  // namespace

LiveFeed::LiveFeed(Session& session, QObject* parent) : QObject(parent), session_(session) {
  timer_.setInterval(60);  // faster would only take processor time from the trainer
  timer_.callOnTimeout(this, &LiveFeed::poll);
  connect(&session, &Session::updated, this, [this] {
    // A program that has ended holds nothing, so its last moment is no place to stay.
    if (state_ == State::Ended && session_.cursor() == session_.source().device.lastMoment())
      session_.setCursor(session_.view()->levels().peak().moment);
  });
  connect(&saveJob_, &LatestJob::failed, &session, &Session::failed);
  connect(&pollJob_, &LatestJob::failed, this, [this](const QString& message) {
    stop();
    Q_EMIT session_.failed(message);
  });
}

bool LiveFeed::mayGrow(const std::string& path) {
  return path == "-" ? live::standardInputIsStream() : isBeingRecorded(path);
}

void LiveFeed::follow(const std::string& path) {
  stop();
  path_ = path;
  setState(State::Waiting);
  const auto start = [this](bool isRecorded) {
    if (isRecorded) return timer_.start();
    stop();
    Q_EMIT began([](Progress& progress) { return openRecording("-", progress); });
  };
  pollJob_.start(
      [path] {
        return path != "-" || live::isTidemarkFile(live::peekStandardInput(live::fileHeader().size()));
      },
      start);
}

void LiveFeed::stop() {
  timer_.stop();
  pollJob_.cancel();
  session_.cancelUpdates();
  feed_ = std::make_shared<std::optional<live::Feed>>();
  follower_ = std::make_shared<live::Follower>(kShownWhileRunning);
  backlog_.reset();
  isShown_ = false;
  setState(State::Off);
}

void LiveFeed::setState(State state) {
  if (std::exchange(state_, state) != state) Q_EMIT stateChanged();
}

void LiveFeed::setPaused(bool paused) {
  if (state_ != (paused ? State::Running : State::Paused)) return;
  session_.cancelUpdates();
  setState(paused ? State::Paused : State::Running);
  session_.update(loader(), !paused && keepsToEnd_);
}

void LiveFeed::poll() {
  if (pollJob_.progress() || session_.opening()) return;
  using News = std::optional<std::pair<live::Backlog, bool>>;
  pollJob_.start(
      [feed = feed_, path = path_]() -> News {
        if (!*feed) feed->emplace(path, kKept);
        if (!(*feed)->advance() && !(*feed)->ended()) return {};
        return std::pair((*feed)->backlog(), (*feed)->ended());
      },
      [this](News news) {
        if (news) take(std::move(news->first), news->second);
      });
}

void LiveFeed::take(live::Backlog backlog, bool ended) {
  if (backlog.empty() && !ended) return;
  backlog_ = std::move(backlog);
  if (ended) {
    timer_.stop();
    pollJob_.cancel();
    setState(State::Ended);
  } else if (state_ == State::Waiting) {
    setState(State::Running);
  }
  if (!std::exchange(isShown_, true)) {
    Q_EMIT began(loader());
  } else if (state_ != State::Paused) {
    session_.update(loader(), keepsToEnd_ && !ended);
  }
}

Session::Loader LiveFeed::loader() const {
  // A file is renamed in the end if its process turns out to be one rank of several.
  if (state_ == State::Ended && path_ != "-" && QFile::exists(QFile::decodeName(path_.c_str())))
    return [path = path_](Progress& progress) { return openRecording(path, progress); };
  if (state_ != State::Running)
    return [backlog = *backlog_](Progress& progress) {
      return live::Follower(2 * kKept).build(backlog, progress);
    };
  return [backlog = *backlog_, follower = follower_](Progress& progress) {
    return follower->build(backlog, progress);
  };
}

void LiveFeed::save(const QString& path) {
  if (!backlog_) return;
  saveJob_.start(
      [from = path_, backlog = *backlog_, to = QFile::encodeName(path).toStdString()] {
        if (from == "-") {
          backlog.save(to);
          return true;
        }
        // The file holds more than was kept here.
        live::Feed whole(from, live::Skimmer::kNoLimit);
        whole.advance();
        whole.backlog().save(to);
        return true;
      },
      [](bool) {});
}

}  // namespace tidemark
