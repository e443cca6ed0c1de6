#include "app/gui/live/live_bar.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QFileDialog>
#include <QPushButton>

#include "widgets/common/qt_text.h"

namespace tidemark {

using State = LiveFeed::State;

LiveBar::LiveBar(Session& session) : feed_(session), state_(plainLabel()), follow_(new QCheckBox("Follow")) {
  setObjectName("liveBar");
  setFrameShape(QFrame::StyledPanel);
  state_->setObjectName("liveState");
  follow_->setObjectName("follow");
  follow_->setToolTip("Keep the cursor at the newest event");
  follow_->setChecked(true);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(8, 3, 6, 3);
  row->addWidget(state_, 1);
  row->addWidget(follow_);
  pause_ = addButton("Pause", "pause");
  pause_->setToolTip("Hold the views still, with more history in them. The recording goes on.");
  detach_ = addButton("Detach", "detach");
  detach_->setToolTip("Stop here. The trainer goes on running.");
  save_ = addButton("Save…", "saveRecording");
  connect(&feed_, &LiveFeed::stateChanged, this, &LiveBar::showState);
  connect(follow_, &QCheckBox::toggled, &feed_, &LiveFeed::setKeepingToEnd);
  connect(pause_, &QPushButton::clicked, this, [this] { feed_.setPaused(feed_.state() == State::Running); });
  connect(detach_, &QPushButton::clicked, this, &LiveBar::detach);
  connect(save_, &QPushButton::clicked, this, [this] {
    const QString path = QFileDialog::getSaveFileName(this, "Save the recording", "run.tidemark");
    if (!path.isEmpty()) feed_.save(path);
  });
  showState();
}

QPushButton* LiveBar::addButton(const QString& title, const QString& name) {
  auto* button = new QPushButton(title);
  button->setObjectName(name);
  layout()->addWidget(button);
  return button;
}

void LiveBar::await(const QString& text) {
  feed_.stop();
  awaiting_ = text;
  Q_EMIT ownRecorderChanged(true);
  showState();
}

void LiveBar::leave() {
  Q_EMIT detachRequested();
  awaiting_.clear();
  Q_EMIT ownRecorderChanged(false);
  feed_.stop();
  showState();
}

void LiveBar::detach() {
  if (feed_.state() == State::Off || feed_.state() == State::Waiting) return leave();
  if (awaiting_.isEmpty()) return feed_.finish();
  Q_EMIT detachRequested();  // the file ends by itself, once it is whole
}

void LiveBar::showState() {
  const State state = feed_.state();
  const bool live = state == State::Running || state == State::Paused;
  const QString where = feed_.path() == "-" ? "standard input" : QFile::decodeName(feed_.path().c_str());
  switch (state) {
    case State::Off: state_->setText(awaiting_); break;
    case State::Waiting: state_->setText("Waiting for " + where + "…"); break;
    case State::Running: state_->setText("●  Live: " + where); break;
    case State::Paused: state_->setText("Paused; the recording goes on: " + where); break;
    case State::Ended: state_->setText("Ended: " + where); break;
  }
  follow_->setVisible(live);
  pause_->setVisible(live);
  pause_->setText(state == State::Paused ? "Resume" : "Pause");
  detach_->setVisible(state != State::Ended);
  save_->setVisible(live || state == State::Ended);
  setVisible(state != State::Off || !awaiting_.isEmpty());
}

}  // namespace tidemark
