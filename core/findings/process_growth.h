#pragma once

#include "core/analysis/leaks/pool_growth.h"
#include "core/query/view.h"

namespace tidemark {

/// The trends of a view's source that have a block which the filter shows.
std::vector<const Trend*> shownAmong(const std::vector<Trend>& trends, const View& view);

/// The trends of a view that fail a check: every leak, and growing blocks and cycles of a size that matters.
std::vector<const Trend*> trendsThatMatter(const View& view);

/// What grows in the process, besides the blocks of one device.
struct ProcessGrowth {
  struct OtherDevice {
    std::size_t slot = 0;
    std::shared_ptr<const View> view;
    /// See trendsThatMatter().
    std::vector<const Trend*> trends;

    bool isHeap() const { return view->source.device.kind == DeviceKind::Heap; }
  };

  /// With the heap. Only the busiest device's summary lists them.
  std::vector<OtherDevice> devices;
  /// All that were judged, also those that do not grow.
  std::vector<Pool> pools;
  /// There were workers, but the run gave too few readings of them to rule out growth.
  bool workersTooBrief = false;

  bool grows() const;
};

/// `earlier` is the same source's under another filter, and makes it quicker.
ProcessGrowth findProcessGrowth(const View& view, const ProcessGrowth& earlier = {});

}  // namespace tidemark
