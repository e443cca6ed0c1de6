#pragma once

#include "core/findings/oom_verdict.h"
#include "core/findings/process_growth.h"
#include "core/query/view.h"

namespace tidemark {

/// A summary explains this many OOMs. Each costs a pass over the live blocks, and a retry loop can record
/// thousands.
constexpr std::size_t kMostVerdicts = 3;

/// All that the Summary tab and `tidemark summary` say about one device.
/// Counters, steps and verdicts describe the whole device; sites, categories and trends obey the filter.
struct Summary {
  std::shared_ptr<const View> view;
  /// Without history, this is the moment of the snapshot.
  Peak peak;
  Level final;
  std::vector<SiteTotal> topSites;
  /// If one line of the user's made most of the peak through a library, such as `trainer.train()`: the
  /// library's lines.
  std::vector<SiteTotal> beneathTopSite;
  /// Of the blocks at the peak that a search found.
  std::vector<HolderTotal> topHolders;
  Breakdown atPeak;
  Hidden hiddenAtPeak;
  std::vector<const Trend*> leaks;
  std::vector<const Trend*> growing;
  std::vector<const Trend*> cycles;
  ProcessGrowth process;
  std::optional<std::int64_t> stepsUntilFull;
  /// The first kMostVerdicts.
  std::vector<OomVerdict> ooms;
  std::optional<StepDifference> unusualStep;
  /// Allocator settings that a replay shows to do better; null if there are none.
  const Trial* recommended = nullptr;
  /// The same for changes to the program.
  const Advice* bestAdvice = nullptr;

  const Source& source() const { return view->source; }
};

Summary summarize(std::shared_ptr<const View> view);
/// The same from a summary of that source under another filter, which is quicker.
Summary refilter(Summary summary, std::shared_ptr<const View> view);

/// A row of the table of counters; what the recording cannot tell is empty.
struct CounterRow {
  std::string_view name;
  /// What PyTorch calls the peak.
  std::string_view meaning;
  std::optional<Bytes> peak;
  std::optional<Bytes> final;
};

/// Of the whole recording, unless a range is given.
std::vector<CounterRow> counterRows(const Source& source, std::optional<Range> range = {});

}  // namespace tidemark
