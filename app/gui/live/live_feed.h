#pragma once

#include <QTimer>

#include "core/files/follower.h"
#include "widgets/session/session.h"

namespace tidemark {

/// Keeps the session up to date with a .tidemark file or pipe while it grows.
class LiveFeed : public QObject {
  Q_OBJECT

 public:
  enum class State : std::uint8_t { Off, Waiting, Running, Paused, Ended };

  explicit LiveFeed(Session& session, QObject* parent = nullptr);

  /// Whether more may arrive there.
  static bool mayGrow(const std::string& path);

  void follow(const std::string& path);
  void stop();
  /// Shows all that there is by now, and looks for no more.
  void finish() { take(*backlog_, true); }
  /// While paused, the recording goes on, and the window shows all of it that it has.
  void setPaused(bool paused);
  void setKeepingToEnd(bool on) { keepsToEnd_ = on; }
  void save(const QString& path);

  State state() const { return state_; }
  const std::string& path() const { return path_; }

 Q_SIGNALS:
  void stateChanged();
  /// The first recording is to be opened as any other; the updates follow by themselves.
  void began(const tidemark::Session::Loader& loader);

 private:
  void poll();
  void take(live::Backlog backlog, bool ended);
  Session::Loader loader() const;
  void setState(State state);

  Session& session_;
  State state_ = State::Off;
  std::string path_;
  /// Used by one job at a time.
  std::shared_ptr<std::optional<live::Feed>> feed_;
  std::optional<live::Backlog> backlog_;
  std::shared_ptr<live::Follower> follower_;
  bool keepsToEnd_ = true;
  bool isShown_ = false;
  QTimer timer_;
  LatestJob pollJob_;
  LatestJob saveJob_;
};

}  // namespace tidemark
