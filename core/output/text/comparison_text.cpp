#include "core/output/text/comparison_text.h"

#include <fmt/format.h>

#include <ranges>

#include "core/base/text.h"
#include "core/output/text/prose.h"

namespace tidemark {
namespace {

std::string changesText(std::string_view title, const std::vector<Change>& changes) {
  constexpr std::size_t kMostRows = 15;
  std::string rows;
  std::size_t changed = 0;
  for (const Change& change : changes) {
    if ((growthOf(change.atPeak) == 0 && growthOf(change.atEnd) == 0) || ++changed > kMostRows) continue;
    const std::string_view how = describeChange(growthOf(change.atPeak) != 0 ? change.atPeak : change.atEnd);
    rows += fmt::format("  {:>12}{:>12}{:>12}{:>12}   {:<16}{}\n", formatChange(growthOf(change.atPeak)),
                        formatBytes(change.atPeak.before.bytes), formatBytes(change.atPeak.after.bytes),
                        formatChange(growthOf(change.atEnd)), how, printable(change.name));
  }
  if (changed == 0) return {};
  if (changed > kMostRows) rows += fmt::format("  and {} more, which --json lists\n", changed - kMostRows);
  return fmt::format("\n  {:>12}{:>12}{:>12}{:>12}   {:<16}{}\n{}", "At the peak", "Before", "After",
                     "At the end", "How", title, rows);
}

std::string moreOrLess(Bytes growth) {
  return formatBytes(std::abs(growth)) + (growth > 0 ? " more" : " less");
}

}  // namespace

std::string_view describeChange(const Both<Amount>& amounts) {
  constexpr std::array<std::string_view, 7> kWords{
      "", "new", "gone", "more blocks", "fewer blocks", "larger blocks", "smaller blocks"};
  return kWords.at(static_cast<std::size_t>(kindOf(amounts)));
}

std::string describeComparison(const Comparison& comparison) {
  const auto& [before, after] = comparison.excerpts;
  const auto hasPeak = [](const Excerpt& excerpt) {
    return excerpt.source().device.has.history && excerpt.range.first < excerpt.range.last;
  };
  const bool peaks = hasPeak(before) && hasPeak(after);
  const Bytes from = comparison.peak.before.level.active;
  const Bytes to = comparison.peak.after.level.active;
  const std::string_view subject = peaks ? "The peak" : "Active memory";
  std::string text = from == to
                         ? fmt::format("{} is the same: {}.", subject, formatBytes(to))
                         : fmt::format("{} {} by {}, from {} to {}.", subject, to > from ? "rose" : "fell",
                                       formatBytes(std::abs(to - from)), formatBytes(from), formatBytes(to));
  if (comparison.sites.empty()) return text;
  const Change& first = comparison.sites.front();
  const Bytes atPeak = growthOf(first.atPeak);
  const Bytes atEnd = growthOf(first.atEnd);
  if (atPeak == 0 && atEnd == 0) return text + " No site holds more or less.";
  text += fmt::format(" {} changed most:", first.name);
  if (atPeak != 0)
    text += fmt::format(" {}{} ({})", moreOrLess(atPeak), peaks ? " at the peak" : "",
                        describeChange(first.atPeak));
  if (atEnd != 0 && (peaks || atPeak == 0))
    text += fmt::format("{} {} at the end", atPeak != 0 ? ", and" : "", moreOrLess(atEnd));
  return text + ".";
}

std::vector<std::string> notesOn(const Comparison& comparison) {
  std::vector<std::string> notes;
  const auto& [before, after] = comparison.excerpts;
  for (const auto& [name, excerpt] : {std::pair("Before", &before), {"After", &after}}) {
    const bool same = before.source().recording == after.source().recording;
    if (same && excerpt == &after) break;
    for (const std::string& note : excerpt->source().recording->notes.texts())
      notes.push_back(same ? note : fmt::format("{}: {}", name, note));
  }
  if (before.source().device.kind != after.source().device.kind) {
    notes.push_back(fmt::format("These are different kinds of memory: {} and {}.",
                                before.source().device.name(), after.source().device.name()));
  }
  return notes;
}

std::string comparisonText(const Comparison& comparison, const Both<std::string>& names) {
  const auto title = [](const std::string& name, const Excerpt& excerpt) {
    return fmt::format("{} ({}, {})\n", printable(name), excerpt.source().device.name(), excerpt.describe());
  };
  std::string text = "Before: " + title(names.before, comparison.excerpts.before) +
                     "After:  " + title(names.after, comparison.excerpts.after) + "\n" +
                     paragraph("  * ", describeComparison(comparison));
  text += changesText("Site", comparison.sites) + changesText("Module", comparison.modules) +
          changesText("Category", comparison.categories);
  text += fmt::format("\n  {:>12}{:>12}{:>12}   Counter\n", "Change", "Before", "After");
  for (auto [name, pair] : counterPairs(comparison)) {
    std::ranges::replace(name, '_', ' ');
    const std::optional<Bytes> difference = differenceOf(pair);
    text += fmt::format("  {:>12}{:>12}{:>12}   {}\n", difference ? formatChange(*difference) : "unknown",
                        bytesOrUnknown(pair.before), bytesOrUnknown(pair.after), name);
  }
  for (const std::string& note : notesOn(comparison)) text += paragraph("Note: ", note);
  return text;
}

}  // namespace tidemark
