#include "core/output/text/summary_text.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/analysis/modules/module_ranking.h"
#include "core/base/text.h"
#include "core/findings/step_table.h"
#include "core/output/text/finding_text.h"
#include "core/output/text/statistics_table.h"

namespace tidemark {
namespace {

std::string describeProcess(const ProcessFacts& process) {
  const std::time_t started = *process.startedAt / 1'000'000;
  std::string text = fmt::format("{:%F %T} UTC", fmt::gmtime(started));
  if (!process.host.empty()) text += " on " + process.host;
  if (process.rank) text += fmt::format(", rank {}", *process.rank);
  if (process.worldSize) text += fmt::format(" of {}", *process.worldSize);
  if (!process.torchVersion.empty()) text += ", PyTorch " + process.torchVersion;
  if (!process.pythonVersion.empty()) text += ", Python " + process.pythonVersion;
  return text;
}

std::string stepsTable(const Source& source) {
  constexpr std::size_t kAtEachEnd = 3;
  std::string text = fmt::format("\n  {:>6}{:>16}{:>16}\n", "Step", "Peak allocated", "Peak reserved");
  const std::size_t steps = source.steps().list.size();
  bool skipping = false;
  for (std::size_t step = 0; step < steps; ++step) {
    const StepRow row = stepRow(source, step);
    const bool shown = step < kAtEachEnd || step + kAtEachEnd >= steps || row.hasPeak;
    if (shown) {
      text += fmt::format("  {:>6}{:>16}{:>16}\n", row.index, bytesOrUnknown(row.peakAllocated),
                          bytesOrUnknown(row.peakReserved));
    } else if (!skipping) {
      text += fmt::format("  {:>6}\n", "...");
    }
    skipping = !shown;
  }
  return text;
}

std::string modulesTable(const View& view) {
  constexpr std::size_t kMostRows = 10;
  const std::vector<ModuleRow> ranking =
      rankModules(moduleCostsOfRun(view, lastWholeStep(view.source.device, view.source.steps())));
  if (ranking.size() < 2) return {};
  std::string text =
      fmt::format("\n  Costliest modules, with their children\n  {:>12}{:>16}{:>13}   Module\n",
                  "Activations", "RSS over run", "Parameters");
  for (const ModuleRow& row : ranking | std::views::drop(1) | std::views::take(kMostRows)) {
    const ModuleCost& cost = row.inclusive;
    text +=
        fmt::format("  {:>12}{:>16}{:>13}   {}\n", bytesOrUnknown(cost.activation),
                    cost.rssDelta ? formatChange(*cost.rssDelta) : "unknown", bytesOrUnknown(cost.parameters),
                    printable(row.className.empty() ? labelOf(row)
                                                    : fmt::format("{} ({})", labelOf(row), row.className)));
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
  for (const Finding& finding : findingsOf(summary)) text += bullet(describe(summary, finding));
  text += fmt::format("\n  {:<14}{:>12}{:>18}{:>12}\n", "", "Peak", "Peak in bytes", "At the end");
  for (const CounterRow& row : counterRows(source)) {
    text += fmt::format("  {:<14}{:>12}{:>18}{:>12}   {}\n", row.name, bytesOrUnknown(row.peak),
                        row.peak ? formatCount(*row.peak) : "", bytesOrUnknown(row.final), row.meaning);
  }
  for (const Track& track : source.device.tracks) {
    if (track.samples.empty() || track.isAuxiliary()) continue;
    const Bytes peak = std::ranges::max(track.samples, {}, &Track::Sample::bytes).bytes;
    text += fmt::format("  {:<14}{:>12}{:>18}{:>12}   sampled\n", track.name(), formatBytes(peak),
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
  if (!summary.topHolders.empty() && 100 * summary.topHolders.front().bytes >= total)
    text += "\n  Top holders at the peak\n";
  for (const HolderTotal& held : summary.topHolders | std::views::take_while([&](const HolderTotal& each) {
                                   return 100 * each.bytes >= total;
                                 }) | std::views::take(10)) {
    text += fmt::format("  {:>12}{:>8}{:>15}   {}\n", formatBytes(held.bytes), formatShare(held.bytes, total),
                        countOf(held.count, "block"), printable(pathOf(*source.recording, held.holder)));
  }
  if (!source.device.moduleCalls.empty() && source.leads()) text += modulesTable(*summary.view);
  if (!source.steps().list.empty()) text += stepsTable(source);
  return text + "\n";
}

}  // namespace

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
  // The device that ran out of memory, else the busiest, comes first.
  for (const bool leaders : {true, false}) {
    for (const Summary& summary : devices) {
      if ((summary.source().leads() && summary.source().device.has.allocations) == leaders)
        text += deviceText(summary);
    }
  }
  if (std::ranges::any_of(recording.devices, [](const Device& device) { return device.has.segments; }))
    text += paragraph("Allocator settings: ", describeSettings(recording.settings));
  if (recording.process.startedAt) text += paragraph("Recorded: ", describeProcess(recording.process));
  for (const std::string& note : recording.notes.texts()) text += paragraph("Note: ", note);
  return text;
}

}  // namespace tidemark
