#pragma once

#include <QTimer>
#include <QWidget>

#include "widgets/session/session.h"

class QProgressBar;

namespace tidemark {

/// A view of the session that does no work while it is hidden.
class Panel : public QWidget {
  Q_OBJECT

 protected:
  using Signal = void (Session::*)();

  /// refresh() follows each of `causes`, and any change of the view.
  Panel(Session& session, std::initializer_list<Signal> causes);

  /// Called only while a recording is open.
  virtual void refresh() = 0;
  /// Drops what belongs to a source that has just been replaced, before anyone can click on it.
  /// A panel that is in sight during an update keeps its rows until refresh(), so they must own their source.
  virtual void clear() = 0;
  /// Follows a selection made elsewhere.
  virtual void showSelection() {}

  void invalidate();
  void showEvent(QShowEvent* event) override;
  /// A row of controls, of which the first takes the spare width, above `content`.
  void arrange(std::initializer_list<QWidget*> controls, QWidget* content);

  Session& session;
  LatestJob job;

 private:
  void showWhetherBusy();

  QProgressBar* busy_;
  QTimer busyTimer_;
  bool stale_ = true;
};

}  // namespace tidemark
