#include "app/gui/recording/dialogs.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QStandardPaths>
#include <QTimer>

#include "core/live/process/processes.h"
#include "core/live/remote_attach.h"
#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

QLineEdit* namedEdit(const QString& name, const QString& text) {
  auto* edit = new QLineEdit(text);
  edit->setObjectName(name);
  return edit;
}

QString newRecordingPath() {
  const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/tidemark");
  return folder.filePath(qt(live::defaultOutput().string()));
}

/// Each row is an id, a size and a command.
QList<QStringList> localTrainers() {
  QList<QStringList> rows;
  for (const live::LocalProcess& process : live::findTrainers()) {
    QStringList words;
    for (const std::string& word : process.arguments()) words << qt(word);
    rows << QStringList{QString::number(process.pid), bytesText(process.rss()), words.join(' ')};
  }
  return rows;
}

QList<QStringList> trainersOn(const QString& host, Progress& progress) {
  static const QRegularExpression kRow(R"(^ *(\d+) +(\S+ \S+)  (.*)$)", QRegularExpression::MultilineOption);
  QList<QStringList> rows;
  for (const QRegularExpressionMatch& row :
       kRow.globalMatch(qt(live::trainersOnHost(host.toStdString(), progress))))
    rows << row.capturedTexts().mid(1);
  return rows;
}

}  // namespace

RecordingDialog::RecordingDialog(const QString& title, const QString& verb, QWidget* parent)
    : QDialog(parent),
      form(new QFormLayout(this)),
      output_(namedEdit("recordTo", newRecordingPath())),
      stacks_(new QComboBox),
      buttons_(new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel)) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  setMinimumWidth(720);
  stacks_->addItems({"Python frames; for a C++ trainer, native ones", "Python and native frames (slower)"});
  buttons_->button(QDialogButtonBox::Ok)->setText(verb);
  form->addRow("&Stacks", stacks_);
  form->addRow("&Record to", output_);
  form->addRow(buttons_);
  connect(buttons_, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons_, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

QStringList RecordingDialog::arguments() const {
  return stacks_->currentIndex() == 0 ? QStringList() : QStringList{"--stacks", "all"};
}

QString RecordingDialog::output() const {
  return output_->text();
}

void RecordingDialog::setReady(bool ready) {
  buttons_->button(QDialogButtonBox::Ok)->setEnabled(ready);
}

AttachDialog::AttachDialog(QWidget* parent)
    : RecordingDialog("Attach to a trainer", "Attach", parent),
      host_(namedEdit("host", {})),
      caption_(captionLabel("attachCaption")),
      model_(new RowModel({{"PID", 8, true}, {"RSS", 10, true}, {"Command"}}, this)),
      table_(makeTable(model_, "processes")) {
  host_->setPlaceholderText("This machine; or a name that your ssh knows, where Tidemark is installed too");
  form->insertRow(0, "&Host", host_);
  form->insertRow(1, caption_);
  form->insertRow(2, table_);
  table_->setFocus();
  setReady(false);
  connect(table_, &QTableView::doubleClicked, this, &QDialog::accept);
  connect(host_, &QLineEdit::textEdited, this, [this] {
    job_.cancel();
    showProcesses({});
  });
  connect(host_, &QLineEdit::editingFinished, this, &AttachDialog::listProcesses);
  connect(&job_, &LatestJob::failed, caption_, &QLabel::setText);
  auto* timer = new QTimer(this);
  // Another machine is asked only once, since each connection may want a key to be touched.
  timer->callOnTimeout(this, [this] {
    if (host_->text().isEmpty()) listProcesses();
  });
  timer->start(2000);
  listProcesses();
}

void AttachDialog::listProcesses() {
  const QString host = host_->text().trimmed();
  if (!host.isEmpty() && host == listedHost_ && model_->rowCount() > 0) return;
  caption_->setText("Your PyTorch processes. A trainer goes on running when you detach.");
  const auto progress = std::make_shared<Progress>();
  job_.start([host, progress] { return host.isEmpty() ? localTrainers() : trainersOn(host, *progress); },
             [this, host](const QList<QStringList>& rows) {
               listedHost_ = host;
               showProcesses(rows);
             },
             progress);
}

void AttachDialog::showProcesses(const QList<QStringList>& rows) {
  const QString before = chosenId();
  model_->setRows(rows.size(), [rows](int row, int column) { return Cell{rows[row][column], rows[row][2]}; });
  const auto chosen = std::ranges::find(rows, before, [](const QStringList& row) { return row[0]; });
  table_->selectRow(chosen == rows.end() ? 0 : static_cast<int>(chosen - rows.begin()));
  setReady(!rows.isEmpty());
}

QStringList AttachDialog::arguments() const {
  QStringList words = RecordingDialog::arguments() << chosenId();
  if (!listedHost_.isEmpty()) words << "--host=" + listedHost_;
  return words;
}

LaunchDialog::LaunchDialog(QWidget* parent)
    : RecordingDialog("Launch a trainer", "Launch", parent),
      command_(namedEdit("command", QSettings().value("launch/command").toString())),
      folder_(namedEdit("folder", QSettings().value("launch/folder", QDir::currentPath()).toString())) {
  command_->setPlaceholderText("python train.py --batch-size 8");
  command_->setToolTip("As you would type it in a shell");
  form->insertRow(0, "&Command", command_);
  form->insertRow(1, "&In folder", folder_);
  setTabOrder(command_, folder_);
  command_->setFocus();
  setReady(!command_->text().isEmpty());
  connect(command_, &QLineEdit::textChanged, this,
          [this](const QString& text) { setReady(!text.isEmpty()); });
  connect(this, &QDialog::accepted, this, [this] {
    QSettings().setValue("launch/command", command_->text());
    QSettings().setValue("launch/folder", folder_->text());
  });
}

QStringList LaunchDialog::arguments() const {
  return RecordingDialog::arguments() << "--" << "/bin/sh" << "-c" << command_->text();
}

QString LaunchDialog::folder() const {
  return folder_->text();
}

}  // namespace tidemark
