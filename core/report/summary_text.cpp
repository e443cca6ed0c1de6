#include "core/report/summary_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/base/text.h"
#include "core/report/findings.h"
#include "core/report/statistics_table.h"

namespace tidemark {
namespace {

constexpr std::size_t kWidth = 100;

std::string stepsTable(const Summary& summary) {
  constexpr std::size_t kAtEachEnd = 3;
  std::string text = fmt::format("\n  {:>6}{:>16}{:>16}\n", "Step", "Peak allocated", "Peak reserved");
  const std::vector<Peak>& peaks = summary.stepPeaks;
  bool skipping = false;
  for (std::size_t step = 0; step < peaks.size(); ++step) {
    const bool shown =
        step < kAtEachEnd || step + kAtEachEnd >= peaks.size() || peaks[step].moment == summary.peak.moment;
    if (shown) {
      const Coverage& has = summary.source().device.has;
      text += fmt::format("  {:>6}{:>16}{:>16}\n", step,
                          has.allocated ? formatBytes(peaks[step].level.allocated) : "unknown",
                          has.reserved ? formatBytes(peaks[step].level.reserved) : "unknown");
    } else if (!skipping) {
      text += fmt::format("  {:>6}\n", "...");
    }
    skipping = !shown;
  }
  return text;
}

/// A long run shows its ends and its highest row.
std::string statisticsText(const Source& source) {
  constexpr std::size_t kAtEachEnd = 10;
  const Statistics& statistics = source.recording->statistics;
  const auto rows = rowsOfRank(statistics, source.device.index);
  const StatisticsTable table(statistics, statistics.mainCounters(), rows);
  const auto highest = std::ranges::max_element(
      rows, {},
      [counter = statistics.mainCounters()[0]](const auto& row) { return row.at(Statistics::End, counter); });
  std::vector<std::vector<std::string>> lines{table.titles()};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i < kAtEachEnd || i + kAtEachEnd >= rows.size() || &rows[i] == &*highest) {
      lines.push_back(table.cells(rows[i]));
    } else if (lines.back().size() > 1) {
      lines.push_back({"..."});
    }
  }
  std::vector<std::size_t> widths(lines[0].size());
  for (std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], (line[i] = printable(line[i])).size());
  }
  std::string text = source.device.name() + "\n";
  for (const CounterRow& row : counterRows(source)) {
    if (row.peak)
      text +=
          fmt::format("  Peak {}: {} ({} bytes)\n", row.name, formatBytes(*row.peak), formatCount(*row.peak));
  }
  for (const std::vector<std::string>& line : lines) {
    text += '\n';
    for (std::size_t i = 0; i < line.size(); ++i) text += fmt::format("  {:>{}}", line[i], widths[i]);
  }
  return text + "\n\n";
}

std::string deviceText(const Summary& summary) {
  const Source& source = summary.source();
  if (!source.device.has.allocations) return statisticsText(source);
  std::string text = fmt::format("{}: {}, {}\n\n", source.device.name(),
                                 countOf(static_cast<std::int64_t>(source.device.recordedEvents), "event"),
                                 countOf(std::ssize(source.device.blocks), "allocation"));
  for (const Finding& finding : findingsOf(summary)) {
    text += paragraph("  * ", finding.headline);
    if (!finding.detail.empty()) text += paragraph("    ", finding.detail);
  }
  text += fmt::format("\n  {:<10}{:>12}{:>18}{:>12}\n", "", "Peak", "Peak in bytes", "At the end");
  for (const CounterRow& row : counterRows(source)) {
    text += fmt::format("  {:<10}{:>12}{:>18}{:>12}   {}\n", row.name, bytesOrUnknown(row.peak),
                        row.peak ? formatCount(*row.peak) : "", bytesOrUnknown(row.final), row.meaning);
  }
  for (const Track& track : source.device.tracks) {
    if (track.samples.empty()) continue;
    const Bytes peak = std::ranges::max(track.samples, {}, &Track::Sample::bytes).bytes;
    text += fmt::format("  {:<10}{:>12}{:>18}{:>12}   sampled\n", track.name(), formatBytes(peak),
                        formatCount(peak), formatBytes(track.samples.back().bytes));
  }
  text += fmt::format("\n  Top sites at the {}\n", source.device.has.history ? "peak" : "snapshot");
  const Bytes total = source.levels.at(summary.peak.moment).requested;
  for (const SiteTotal& site : summary.topSites | std::views::take(10)) {
    const std::string location = source.sites.location(site.site);
    const std::string_view function = source.stacks.function(site.site);
    text += fmt::format("  {:>12}{:>8}{:>15}   {}\n", formatBytes(site.bytes), formatShare(site.bytes, total),
                        countOf(site.count, "block"),
                        printable(location == function ? fmt::format("{:.120}", function)
                                                       : fmt::format("{} ({:.60})", location, function)));
  }
  if (!summary.stepPeaks.empty()) text += stepsTable(summary);
  return text + "\n";
}

}  // namespace

std::string paragraph(std::string_view lead, std::string_view text) {
  const std::string safe = printable(text);
  std::string result(lead);
  std::size_t column = lead.size();
  for (const auto word : std::views::split(safe, ' ')) {
    if (column > lead.size()) {
      const bool full = column + word.size() >= kWidth;
      result += full ? "\n" + std::string(lead.size(), ' ') : " ";
      column = full ? lead.size() : column + 1;
    }
    result.append(word.begin(), word.end());
    column += word.size();
  }
  return result + "\n";
}

std::string bytesOrUnknown(std::optional<Bytes> bytes) {
  return bytes ? formatBytes(*bytes) : "unknown";
}

std::string describeSettings(const AllocatorSettings& settings) {
  if (settings.shown.empty()) return "not recorded";
  std::vector<std::string> changed;
  for (const auto& [key, value] : settings.shown) {
    const bool isDefault =
        isOneOf(value, {"", "0", "-1", "False"}) || (key == "pinned_num_register_threads" && value == "1");
    if (!isDefault) changed.push_back(fmt::format("{}={}", key, value));
  }
  return changed.empty() ? "PyTorch's defaults" : fmt::format("{}", fmt::join(changed, ", "));
}

std::string summaryText(const Recording& recording, std::span<const Summary> devices) {
  std::string text;
  for (const Summary& summary : devices) text += deviceText(summary);
  if (std::ranges::any_of(recording.devices, [](const Device& device) { return device.has.segments; }))
    text += paragraph("Allocator settings: ", describeSettings(recording.settings));
  for (const std::string& note : recording.notes) text += paragraph("Note: ", note);
  return text;
}

}  // namespace tidemark
