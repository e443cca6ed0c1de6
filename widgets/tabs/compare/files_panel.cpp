#include "widgets/tabs/compare/files_panel.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QSplitter>

#include "core/output/text/overview_text.h"
#include "widgets/charts/ranks_plot.h"
#include "widgets/common/size_cell.h"

namespace tidemark {

FilesPanel::FilesPanel()
    : findings_(new QLabel),
      plot_(new RanksPlot),
      model_(new RowModel({{"File"},
                           {"Rank", 5, true},
                           {"Step", 7, true},
                           {"Peak", 11, true},
                           {"Peak reserved", 12, true},
                           {"At the end", 11, true, true},
                           {"Remarks"}},
                          this)),
      table_(makeTable(model_, "files")) {
  table_->setTextElideMode(Qt::ElideMiddle);  // names differ at their ends
  findings_->setObjectName("fileFindings");
  findings_->setTextFormat(Qt::RichText);
  findings_->setWordWrap(true);
  findings_->setMinimumWidth(1);
  findings_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* top = new QHBoxLayout;
  top->setContentsMargins(6, 2, 2, 2);
  top->addWidget(findings_, 1);
  for (const auto& [name, title, signal] :
       {std::tuple("openMember", "Open", &FilesPanel::openRequested),
        {"compareMember", "Compare with the open one", &FilesPanel::compareRequested}}) {
    auto* button = new QPushButton(title);
    button->setObjectName(name);
    top->addWidget(button, 0, Qt::AlignBottom);
    connect(button, &QPushButton::clicked, this, [this, requested = signal] {
      if (const auto member = currentMember()) Q_EMIT(this->*requested)(*member);
    });
  }
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 4, 2, 2);
  layout->addLayout(top);
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->addWidget(plot_);
  splitter->addWidget(table_);
  splitter->setSizes({1000, 1000});
  layout->addWidget(splitter, 1);
  connect(plot_, &RanksPlot::chosen, this, &FilesPanel::openRequested);
  connect(table_, &QTableView::activated, this, [this] {
    if (const auto member = currentMember()) Q_EMIT openRequested(*member);
  });
}

void FilesPanel::setOverview(std::shared_ptr<const Overview> overview) {
  model_->setRows(0, {});
  updateOverview(std::move(overview), std::nullopt);
}

void FilesPanel::updateOverview(std::shared_ptr<const Overview> overview, std::optional<std::size_t> open) {
  overview_ = std::move(overview);
  open_ = open;
  plot_->setOverview(overview_);
  plot_->setOpenMember(open);
  if (!overview_) return;
  most_ = 1;
  for (const Member& member : overview_->members)
    most_ =
        std::max({most_, member.peak.value_or(0), member.peakReserved.value_or(0), member.final.value_or(0)});
  const std::vector<Member>& members = overview_->members;
  table_->setColumnHidden(
      1, std::ranges::none_of(members, [](const Member& member) { return member.tags.rank.has_value(); }));
  table_->setColumnHidden(
      2, std::ranges::none_of(members, [](const Member& member) { return member.tags.step.has_value(); }));
  QStringList lines;
  for (const Overview::Finding& finding : overview_->findings) {
    const Statement statement = describe(*overview_, finding);
    lines << "<b>" + richText(statement.headline) + "</b> " + richText(statement.detail);
  }
  findings_->setText(lines.join("<br>"));
  const std::size_t rows = overview_->members.size() + overview_->skipped.size();
  if (std::cmp_equal(rows, model_->rowCount())) return table_->viewport()->update();
  model_->setRows(rows, [this](int row, int column) { return cellAt(row, column); });
}

void FilesPanel::setOpenMember(std::optional<std::size_t> member) {
  open_ = member;
  plot_->setOpenMember(member);
  if (member) showRow(table_, model_->index(static_cast<int>(*member), 0));
  table_->viewport()->update();
}

std::optional<std::size_t> FilesPanel::currentMember() const {
  const int row = table_->currentIndex().row();
  return row >= 0 && row < std::ssize(overview_->members) ? std::optional<std::size_t>(row) : std::nullopt;
}

Cell FilesPanel::cellAt(std::size_t row, int column) const {
  const auto text = [](const std::string& shown) { return Cell{qt(shown), qt(shown)}; };
  if (row >= overview_->members.size()) {
    const Skipped& file = overview_->skipped[row - overview_->members.size()];
    if (column == 0) return text(file.name);
    return column + 1 == model_->columnCount() ? text("Skipped: " + file.reason) : Cell();
  }
  const Member& member = overview_->members[row];
  const auto number = [](std::optional<std::int64_t> value) {
    return Cell{value ? QString::number(*value) : ""};
  };
  const auto bar = [this](std::optional<Bytes> bytes) {
    return bytes ? sizeCell(*bytes, most_) : Cell{"unknown"};
  };
  switch (column) {
    case 0: return {.text = qt(member.name), .tip = qt(member.path.string()), .bold = row == open_};
    case 1: return number(member.tags.rank);
    case 2: return number(member.tags.step);
    case 3: return bar(member.peak);
    case 4: return bar(member.peakReserved);
    case 5: return bar(member.final);
    default: return text(remarksOn(*overview_, row));
  }
}

}  // namespace tidemark
