#include "widgets/tabs/summary_panel.h"

#include <QBoxLayout>
#include <QScrollBar>
#include <QSplitter>
#include <QTextBrowser>

#include "core/output/text/summary_text.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"
#include "widgets/session/tab_page.h"
#include "widgets/tabs/finding_card.h"
#include "widgets/tabs/scope_panel.h"

namespace tidemark {
namespace {

QString countersTable(const Source& source) {
  const auto size = [](std::optional<Bytes> bytes) { return bytes ? bytesText(*bytes) : "unknown"; };
  const auto row = [](const QString& name, const QString& peak, const QString& exact, const QString& final) {
    return QString(
               "<tr><td>%1</td><td align=right>%2</td><td align=right class=faint>%3</td><td "
               "align=right>%4</td></tr>")
        .arg(name, peak, exact, final);
  };
  QString table = "<table width=100% cellspacing=0 cellpadding=1 style='margin-top:8px'>" +
                  row("", "<b>Peak</b>", "in bytes", "<b>At the end</b>");
  for (const CounterRow& counter : counterRows(source)) {
    table += row(QString("<span title='%1'>%2</span>").arg(richText(counter.meaning), richText(counter.name)),
                 size(counter.peak), counter.peak ? countText(*counter.peak) : "", size(counter.final));
  }
  return table + "</table>";
}

}  // namespace

SummaryPanel::SummaryPanel(Session& session)
    : Panel(session, {&Session::summaryChanged}), text_(new QTextBrowser) {
  text_->setObjectName("findings");
  text_->setOpenLinks(false);
  text_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  text_->document()->setDocumentMargin(8);
  auto* splitter = new QSplitter;
  splitter->setObjectName("summarySplitter");
  splitter->addWidget(text_);
  splitter->addWidget(new TabPage(session, new ScopePanel(session), Need::Allocations));
  splitter->setSizes({1700, 1000});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 2, 2, 2);
  layout->addWidget(splitter);
  connect(text_, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
    if (link.path() != "replay") return follow(findings_.at(link.path().toInt()));
    Q_EMIT replayRequested();
  });
}

void SummaryPanel::refresh() {
  const Theme theme(palette());
  const Source& source = session.source();
  findings_ = session.summary() ? findingsOf(*session.summary()) : std::vector<Finding>();
  QString html = QString(
                     "<style>p { margin: 0 0 9px 0 } .faint { color: %1 } a { color: %2; text-decoration: "
                     "none }</style>")
                     .arg(theme.faintText.name(), theme.link.name());
  if (!session.summary()) html += "<p class=faint>Looking for steps and leaks…</p>";
  for (std::size_t i = 0; i < findings_.size(); ++i)
    html += findingCard(*session.summary(), findings_[i], QString::number(i), theme);
  for (const std::string& note : source.recording->notes.texts())
    html += "<p><b>Note.</b> " + richText(note) + "</p>";
  html += countersTable(source);
  html += "<p class=faint style='margin-top:7px'>Allocator settings: " +
          richText(describeSettings(source.recording->settings)) + "</p>";
  const int scrolled = text_->verticalScrollBar()->value();
  text_->setHtml(html);
  text_->verticalScrollBar()->setValue(scrolled);
}

void SummaryPanel::clear() {
  findings_.clear();
  text_->clear();
}

void SummaryPanel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) invalidate();
}

void SummaryPanel::follow(const Finding& finding) {
  if (const auto* elsewhere = std::get_if<Finding::GrowthElsewhere>(&finding.what)) {
    session.setDevice(session.summary()->process.devices[elsewhere->device].slot);
    Q_EMIT evidenceRequested(finding.topic);
    return;
  }
  session.reveal(finding.moment);
  if (finding.trend) {
    session.select(Selection::ofTrend(session.source(), *finding.trend));
  } else {
    session.selectBlock(finding.block);
  }
  Q_EMIT evidenceRequested(finding.topic);
}

}  // namespace tidemark
