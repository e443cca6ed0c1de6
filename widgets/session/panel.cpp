#include "widgets/session/panel.h"

#include <QBoxLayout>
#include <QProgressBar>

namespace tidemark {

Panel::Panel(Session& session, std::initializer_list<Signal> causes)
    : session(session), busy_(new QProgressBar(this)) {
  busy_->setRange(0, 0);
  busy_->setTextVisible(false);
  busy_->hide();
  busyTimer_.setInterval(150);  // most jobs have ended by then, so nothing flashes
  busyTimer_.callOnTimeout(this, &Panel::showWhetherBusy);
  connect(&job, &LatestJob::failed, &session, &Session::failed);
  session.waitFor(job);
  connect(&session, &Session::sourceChanged, this, [this] {
    // Emptying it for the moment that refresh() takes would make a live view flicker.
    if (this->session.isUpdating() && isVisible()) return;
    job.cancel();
    clear();
    stale_ = true;
  });
  connect(&session, &Session::viewChanged, this, &Panel::invalidate);
  for (const Signal cause : causes) connect(&session, cause, this, &Panel::invalidate);
  connect(&session, &Session::selectionChanged, this, [this] {
    if (isVisible() && !stale_) showSelection();
  });
}

void Panel::invalidate() {
  stale_ = !isVisible() || !session.view();
  if (stale_) return;
  refresh();
  if (!session.isUpdating() && !busy_->isVisible()) busyTimer_.start();
}

void Panel::showWhetherBusy() {
  busy_->setGeometry(0, 0, width(), 4);
  busy_->raise();
  busy_->setVisible(job.progress() != nullptr);
  if (!job.progress()) busyTimer_.stop();
}

void Panel::showEvent(QShowEvent* /*event*/) {
  if (stale_) return invalidate();
  showSelection();
}

void Panel::arrange(std::initializer_list<QWidget*> controls, QWidget* content) {
  auto* row = new QHBoxLayout;
  row->setContentsMargins(4, 0, 0, 0);
  for (QWidget* control : controls) row->addWidget(control, row->count() == 0 ? 1 : 0);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 4, 2, 2);
  layout->setSpacing(4);
  layout->addLayout(row);
  layout->addWidget(content, 1);
}

}  // namespace tidemark
