#include "widgets/details/source_pane.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QFontDatabase>
#include <QInputDialog>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>

#include "widgets/common/theme.h"
#include "widgets/details/source_files.h"

namespace tidemark {
namespace {

/// Breaks a line into rows of `room` characters at most, after a space or a bracket where it can.
QString folded(QString line, int room) {
  static const QRegularExpression kBreak(R"([ (\[.])");
  constexpr int kIndent = 9;  // under half of the least room, so that every row gains ground
  QString rows;
  while (line.size() > room) {
    const qsizetype afterBreak = line.lastIndexOf(kBreak, room - 1) + 1;
    const qsizetype length = afterBreak > room / 2 ? afterBreak : room;
    rows += line.left(length) + '\n';
    line = QString(kIndent, ' ') + line.mid(length);
  }
  return rows + line;
}

}  // namespace

bool askForEditor(QWidget* parent) {
  const QString command = QInputDialog::getText(
      parent, "Editor", "Command, such as code --goto {file}:{line}", QLineEdit::Normal, editorCommand());
  if (!command.isEmpty()) setEditorCommand(command);
  return !command.isEmpty();
}

SourcePane::SourcePane()
    : text_(new QPlainTextEdit),
      locate_(new QPushButton("Locate file…")),
      fetch_(new QPushButton("Fetch")),
      edit_(new QPushButton("Open in editor")) {
  text_->setObjectName("source");
  text_->setReadOnly(true);
  text_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  text_->setTabChangesFocus(true);
  edit_->setObjectName("edit");
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(locate_);
  buttons->addWidget(fetch_);
  buttons->addWidget(edit_);
  fetch_->setObjectName("fetchSource");
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(3);
  layout->addWidget(text_, 1);
  layout->addLayout(buttons);
  connect(locate_, &QPushButton::clicked, this, &SourcePane::locate);
  connect(fetch_, &QPushButton::clicked, this, &SourcePane::fetch);
  connect(&job_, &LatestJob::failed, text_, &QPlainTextEdit::setPlainText);
  connect(edit_, &QPushButton::clicked, this, &SourcePane::edit);
  read();
}

void SourcePane::showLine(const QString& file, int line) {
  if (file == file_ && line == line_) return;
  file_ = line > 0 ? file : QString();
  line_ = line;
  read();
}

void SourcePane::read() {
  locate_->setEnabled(!file_.isEmpty());
  fetch_->setVisible(!file_.isEmpty() && !sourceHost().isEmpty());
  fetch_->setToolTip("Read this file on " + sourceHost());
  job_.cancel();
  edit_->setEnabled(false);
  if (file_.isEmpty()) return showLines({});
  // The path may be on a network drive that is slow to answer.
  job_.start([file = file_] { return std::pair(readSourceLines(file), !findSourceFile(file).isEmpty()); },
             [this](const auto& linesAndFound) {
               showLines(linesAndFound.first);
               edit_->setEnabled(linesAndFound.second);
             });
}

void SourcePane::showLines(const QStringList& lines) {
  constexpr int kAround = 40;
  const bool found = line_ > 0 && line_ <= lines.size();

  text_->setLineWrapMode(found ? QPlainTextEdit::NoWrap : QPlainTextEdit::WidgetWidth);
  text_->setExtraSelections({});
  if (!found) {
    const char* why = lines.isEmpty()
                          ? " is not on this machine. Locate it once, and the files beside it are found too."
                          : " has changed since it was recorded: it has no such line.";
    return text_->setPlainText(file_.isEmpty() ? QString() : file_ + why);
  }
  const int first = std::max(line_ - kAround, 1);
  const int last = std::min<int>(line_ + kAround, lines.size());
  QStringList numbered;
  for (int number = first; number <= last; ++number) {
    numbered << QString::number(number).rightJustified(QString::number(last).size()) + " " +
                    lines[number - 1].left(500);
  }
  // The pane is narrow, and this one line must be read whole.
  const int room = (text_->width() - text_->verticalScrollBar()->sizeHint().width() - 12) /
                   text_->fontMetrics().horizontalAdvance('0');
  numbered[line_ - first] = folded(numbered[line_ - first], std::max(room, 20));
  text_->setPlainText(numbered.join('\n'));
  QTextEdit::ExtraSelection mark{QTextCursor(text_->document()->findBlockByNumber(line_ - first)), {}};
  const Theme theme(palette());
  mark.format.setBackground(Theme::mix(theme.background, theme.accent, 0.3));
  mark.format.setProperty(QTextFormat::FullWidthSelection, true);
  text_->setTextCursor(mark.cursor);
  QList<QTextEdit::ExtraSelection> marks;
  for (qsizetype row = numbered[line_ - first].count('\n'); row >= 0; --row) {
    marks << mark;
    mark.cursor.movePosition(QTextCursor::NextBlock);
  }
  text_->setExtraSelections(marks);
  text_->centerCursor();
}

void SourcePane::locate() {
  const QString local = QFileDialog::getOpenFileName(this, "Where is " + file_ + " on this machine?");
  if (local.isEmpty()) return;
  rememberSourceFile(file_, local);
  read();
}

void SourcePane::fetch() {
  const auto progress = std::make_shared<Progress>();
  text_->setPlainText("Asking " + sourceHost() + "…");
  job_.start(
      [file = file_, progress] {
        fetchSourceFile(file, *progress);
        return readSourceLines(file);
      },
      [this](const QStringList& lines) { showLines(lines); }, progress);
}

void SourcePane::edit() {
  while (!openInEditor(findSourceFile(file_), line_) && askForEditor(this)) {
  }
}

}  // namespace tidemark
