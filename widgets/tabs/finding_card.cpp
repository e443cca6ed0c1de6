#include "widgets/tabs/finding_card.h"

#include "core/output/text/finding_text.h"
#include "widgets/common/color_key.h"

namespace tidemark {
namespace {

struct Figure {
  QString value;
  const char* caption = "";
};

Figure growthOf(Bytes bytesPerStep) {
  return {"+" + bytesText(bytesPerStep), "every step"};
}

/// Empty for a finding that has no one figure.
Figure figureOf(const Summary& summary, const Finding& finding) {
  const auto& what = finding.what;
  if (const auto* oom = std::get_if<Finding::OutOfMemory>(&what))
    return {bytesText(summary.ooms[oom->verdict].oom.size), "did not fit"};
  if (const auto* elsewhere = std::get_if<Finding::GrowthElsewhere>(&what))
    return growthOf(elsewhere->trend->bytesPerStep);
  if (const auto* pool = std::get_if<Pool>(&what)) return growthOf(pool->bytesPerStep);
  if (const auto* best = std::get_if<Finding::BestAdvice>(&what))
    return {"−" + bytesText(best->advice->saves), "with one change"};
  if (const auto* setting = std::get_if<Finding::BetterSetting>(&what))
    return {"−" + bytesText(setting->saves), "reserved"};
  if (std::holds_alternative<Finding::PeakContents>(what))
    return {bytesText(summary.peak.level.active),
            summary.source().device.has.history ? "at the peak" : "active"};
  if (std::holds_alternative<Finding::Cycle>(what)) return {bytesText(finding.trend->bytes), "piles up"};
  return finding.trend ? growthOf(finding.trend->bytesPerStep) : Figure();
}

/// What fills the memory that the finding is about; null if it is about none.
const Breakdown* breakdownOf(const Summary& summary, const Finding& finding) {
  if (const auto* oom = std::get_if<Finding::OutOfMemory>(&finding.what))
    return &summary.ooms[oom->verdict].breakdown;
  const auto* peak = std::get_if<Finding::PeakContents>(&finding.what);
  return peak && !peak->repeatsOom ? &summary.atPeak : nullptr;
}

QString barOf(const Breakdown& breakdown, const Theme& theme) {
  const std::vector<Category> categories = breakdown.ranked();
  if (categories.empty() || categories == std::vector{Category::Other}) return {};
  const Bytes total = std::ranges::fold_left(breakdown.bytes, Bytes{0}, std::plus());
  QString cells;
  QStringList keys;
  for (const Category category : categories) {
    const double percent = 100 * static_cast<double>(breakdown[category]) / static_cast<double>(total);
    if (percent < 1) break;
    cells += QString("<td width='%1%' bgcolor='%2' style='font-size:7px'></td>")
                 .arg(percent)
                 .arg(theme.category(category).name());
    keys << colorKey(theme.category(category),
                     std::string(nameOf(category)) + " " + formatBytes(breakdown[category]));
  }
  return "<table width=100% cellspacing=0 style='margin-top:3px'><tr>" + cells + "</tr></table><div>" +
         keys.join(" &nbsp;") + "</div>";
}

/// A line for each sentence, but for one that the bar has told.
QString linesOf(const std::string& detail, bool hasBar) {
  static const QRegularExpression kNextSentence(R"((?<=[^.]\.) (?=[A-Z\d`]))");
  QStringList sentences = qt(detail).split(kNextSentence, Qt::SkipEmptyParts);
  sentences.removeIf([&](const QString& sentence) { return hasBar && sentence.startsWith("By purpose"); });
  // What to do comes last in the text, and first on a card.
  std::ranges::rotate(sentences, std::ranges::find_if(sentences, [](const QString& sentence) {
                        return sentence.startsWith("One change");
                      }));
  QString html;
  for (const QString& sentence : sentences)
    html += "<div style='margin-top:3px'>" + richTextWithCode(sentence.toStdString()) + "</div>";
  return html;
}

}  // namespace

QString findingCard(const Summary& summary, const Finding& finding, const QString& link, const Theme& theme) {
  constexpr std::array kEvidence{"Segments", "Steps", "Leaks", "Stacks", "Advice"};
  const QColor color =
      std::array{theme.accent, theme.warning, theme.danger}.at(std::to_underlying(finding.severity));
  const Statement statement = describe(summary, finding);
  const Figure figure = figureOf(summary, finding);
  const Breakdown* breakdown = breakdownOf(summary, finding);
  const QString bar = breakdown ? barOf(*breakdown, theme) : QString();
  const QString left = figure.value.isEmpty()
                           ? QString()
                           : QString(
                                 "<span style='font-size:x-large; font-weight:600; white-space:pre; "
                                 "color:%1'>%2</span><br><span class=faint>%3</span>")
                                 .arg((finding.severity == Severity::Info ? theme.text : color).name(),
                                      figure.value, figure.caption);
  const QString headline = QString("<a href='%1'><b style='color:%2'>%3</b> %4&nbsp;›</a>")
                               .arg(link, theme.text.name(), richTextWithCode(statement.headline),
                                    kEvidence.at(std::to_underlying(finding.topic)));
  return QString(
             "<table width=100% cellspacing=0 bgcolor='%1' style='margin-bottom:6px'><tr><td width=4 "
             "bgcolor='%2'></td>"
             "<td width=150 style='padding:5px 8px'>%3</td><td style='padding:5px 8px 6px "
             "0'>%4%5%6%7</td></tr></table>")
      .arg(Theme::mix(theme.background, color, 0.07).name(), color.name(), left, headline, bar,
           linesOf(statement.detail, !bar.isEmpty()),
           finding.trial ? "<div><a href='replay'>See the replay&nbsp;›</a></div>" : "");
}

}  // namespace tidemark
