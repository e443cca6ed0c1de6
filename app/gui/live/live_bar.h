#pragma once

#include <QFrame>

#include "app/gui/live/live_feed.h"

class QCheckBox;
class QLabel;
class QPushButton;

namespace tidemark {

/// Controls the recording that the window follows. It is hidden while there is none.
class LiveBar : public QFrame {
  Q_OBJECT

 public:
  explicit LiveBar(Session& session);

  LiveFeed& feed() { return feed_; }
  /// Stops following, and ends a recording that the window started.
  void leave();

  /// The window has started a recorder; `text` stands until that has a file.
  void await(const QString& text);
  QPushButton* addButton(const QString& title, const QString& name);

 Q_SIGNALS:
  void detachRequested();
  void ownRecorderChanged(bool has);

 private:
  void detach();
  void showState();

  LiveFeed feed_;
  QLabel* state_;
  QCheckBox* follow_;
  QPushButton* pause_;
  QPushButton* detach_;
  QPushButton* save_;
  /// Empty unless the window started the recorder.
  QString awaiting_;
};

}  // namespace tidemark
