#include "app/gui/start_page.h"

#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QFontDatabase>
#include <QListWidget>
#include <QPushButton>

#include "widgets/common/qt_text.h"

namespace tidemark {

QString recordingRecipe() {
  return "torch.cuda.memory._record_memory_history(max_entries=1_000_000)\n"
         "try:\n"
         "    train()  # eight steps or more, to find leaks\n"
         "finally:\n"
         "    torch.cuda.memory._dump_snapshot(\"snapshot.pickle\")";
}

StartPage::StartPage(const QList<QAction*>& record)
    : recentTitle_(plainLabel("Recent")), recent_(new QListWidget) {
  setObjectName("startPage");
  QLabel* title = plainLabel("Tidemark");
  QFont large = font();
  large.setPointSizeF(large.pointSizeF() * 2);
  title->setFont(large);
  QLabel* recipe = plainLabel(recordingRecipe());
  recipe->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  recipe->setTextInteractionFlags(Qt::TextSelectableByMouse);
  recipe->setBackgroundRole(QPalette::Base);
  recipe->setAutoFillBackground(true);
  recipe->setMargin(12);
  recipe->setFrameShape(QFrame::StyledPanel);
  auto* open = new QPushButton("Open a snapshot…");
  auto* sample = new QPushButton("Try the sample");
  open->setAutoDefault(true);  // so that Enter presses them
  sample->setAutoDefault(true);
  sample->setObjectName("trySample");
  recent_->setObjectName("recent");
  recent_->setTextElideMode(Qt::ElideLeft);
  recent_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(open);
  for (QAction* action : record) {
    auto* button = new QPushButton(action->text());
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
    buttons->addWidget(button);
  }
  buttons->addWidget(sample);
  buttons->addStretch();

  auto* icon = new QLabel;
  icon->setPixmap(QApplication::windowIcon().pixmap(56));
  auto* heading = new QGridLayout;
  heading->setHorizontalSpacing(14);
  heading->setVerticalSpacing(0);
  heading->setColumnStretch(1, 1);
  heading->addWidget(icon, 0, 0, 2, 1);
  heading->addWidget(title, 0, 1);
  heading->addWidget(plainLabel("What fills a PyTorch job's memory, what leaks, and why it ran out."), 1, 1);

  auto* column = new QVBoxLayout;
  column->setSpacing(10);
  column->addStretch(1);
  column->addLayout(heading);
  column->addSpacing(14);
  column->addWidget(plainLabel("Record a snapshot in your trainer, then open it or drop it here."));
  column->addWidget(recipe);
  column->addLayout(buttons);
  column->addWidget(recentTitle_);
  column->addWidget(recent_);
  column->addStretch(2);
  auto* layout = new QHBoxLayout(this);
  layout->addStretch();
  layout->addLayout(column);
  layout->addStretch();

  connect(open, &QPushButton::clicked, this, &StartPage::openRequested);
  connect(sample, &QPushButton::clicked, this, &StartPage::sampleRequested);
  connect(recent_, &QListWidget::itemActivated, this,
          [this](const QListWidgetItem* item) { Q_EMIT fileChosen(item->text()); });
}

void StartPage::setRecentFiles(const QStringList& paths) {
  recent_->clear();
  recent_->addItems(paths);
  recent_->setMaximumHeight((recent_->count() * std::max(recent_->sizeHintForRow(0), 0)) + 8);
  recent_->setVisible(!paths.isEmpty());
  recentTitle_->setVisible(!paths.isEmpty());
}

}  // namespace tidemark
