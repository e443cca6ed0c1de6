#include "app/gui/recording/controls.h"

#include <QAction>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QStyle>

#include "app/gui/recording/dialogs.h"
#include "app/gui/recording/recorder_process.h"
#include "core/base/errors.h"
#include "core/channel/channel.h"

namespace tidemark {
namespace {

void showOutput(const RecorderProcess& recorder, QWidget* parent) {
  auto* text = new QPlainTextEdit(parent);
  text->setWindowFlag(Qt::Window);
  text->setAttribute(Qt::WA_DeleteOnClose);
  text->setWindowTitle("Output");
  text->setReadOnly(true);
  text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  text->resize(800, 480);
  const auto update = [text, &recorder, shown = QString()]() mutable {
    const QString output = recorder.output();
    if (output == shown || text->textCursor().hasSelection()) return;
    text->setPlainText(shown = output);
    text->moveCursor(QTextCursor::End);
  };
  auto* timer = new QTimer(text);
  timer->callOnTimeout(text, update);
  timer->start(200);
  text->show();
}

void addSearchButton(LiveBar& bar, Session& session) {
  QPushButton* search = bar.addButton("Find holders", "findHolders");
  search->setToolTip("Search all of the trainer's objects now. It waits for up to a second.");
  search->hide();
  QObject::connect(&bar.feed(), &LiveFeed::stateChanged, search, [search, &bar] {
    search->setVisible(bar.feed().state() == LiveFeed::State::Running && bar.feed().path() != "-");
  });
  QObject::connect(search, &QPushButton::clicked, &session, [&session] {
    if (!session.view()) return;
    if (!live::requestSearch(static_cast<pid_t>(session.source().recording->process.id)))
      Q_EMIT session.failed("The trainer cannot be reached. It must run on this machine, and as this user.");
  });
}

}  // namespace

QList<QAction*> addRecorderControls(LiveBar& bar, Session& session) {
  auto* recorder = new RecorderProcess(&bar);
  QPushButton* output = bar.addButton("Output", "recorderOutput");
  output->hide();
  addSearchButton(bar, session);
  const auto fail = [&bar, &session](const QString& message) {
    constexpr int kLastLines = 8;
    bar.leave();
    Q_EMIT session.failed(message.section('\n', -kLastLines));
  };
  QObject::connect(output, &QPushButton::clicked, recorder,
                   [recorder, &bar] { showOutput(*recorder, bar.window()); });
  QObject::connect(&bar, &LiveBar::ownRecorderChanged, output, &QWidget::setVisible);
  QObject::connect(&bar, &LiveBar::detachRequested, recorder, &RecorderProcess::detach);
  QObject::connect(recorder, &RecorderProcess::endedWithoutFile, &bar, fail);
  QObject::connect(recorder, &RecorderProcess::fileAppeared, &bar,
                   [&bar](const QString& path) { bar.feed().follow(QFile::encodeName(path).toStdString()); });

  const auto ask = [=, &bar](RecordingDialog* dialog, const QString& command, const QString& waiting) {
    QObject::connect(dialog, &QDialog::accepted, &bar, [=, &bar] {
      try {
        recorder->start(command, dialog->arguments(), dialog->output(), dialog->folder());
        bar.await(waiting);
      } catch (const InputError& error) {
        fail(error.what());
      }
    });
    dialog->open();
  };
  auto* attach = new QAction(bar.style()->standardIcon(QStyle::SP_ComputerIcon), "&Attach…", &bar);
  attach->setObjectName("attach");
  attach->setShortcut(QKeySequence("Ctrl+Shift+A"));
  QObject::connect(attach, &QAction::triggered, &bar,
                   [ask, &bar] { ask(new AttachDialog(bar.window()), "attach", "Attaching…"); });
  auto* launch = new QAction(bar.style()->standardIcon(QStyle::SP_MediaPlay), "Lau&nch…", &bar);
  launch->setObjectName("launch");
  launch->setShortcut(QKeySequence("Ctrl+R"));
  QObject::connect(launch, &QAction::triggered, &bar, [ask, &bar] {
    ask(new LaunchDialog(bar.window()), "run", "Waiting for the trainer's first tensor…");
  });
  return {attach, launch};
}

}  // namespace tidemark
