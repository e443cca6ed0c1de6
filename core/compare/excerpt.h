#pragma once

#include "core/analysis/view.h"

namespace tidemark {

/// A stretch of a view, or one moment of it.
struct Excerpt {
  std::shared_ptr<const View> view;
  Range range;

  const Source& source() const { return view->source; }
  bool whole() const { return range == source().device.wholeRange(); }
  /// Of the whole device, as in a Summary, so that a filter does not move it.
  Peak peak() const { return whole() ? source().levels.peak() : source().levels.peak(range); }
  /// "step 3", "steps 2 to 5", "event 1,200", "events 10 to 900" or "the whole recording".
  std::string describe() const;
};

/// Reads "start", "peak", "end", "step:3", "step:2-5", "event:1200" or "event:10-900"; an empty text and
/// "all" are everything. Throws InputError.
Excerpt excerptOf(std::shared_ptr<const View> view, std::string_view range = {});

/// Throws InputError unless the view has allocations to compare or export, rather than counters alone.
void requireAllocations(const View& view);

/// Which device of a recording to look at, and how.
struct Query {
  /// As findDevice() reads it; empty for the busiest, or for all where all can be shown.
  std::string device;
  Filter filter;
  Hints hints;
};

/// Throws InputError if the recording has no such device, or none at all.
std::shared_ptr<const View> chosenView(const std::shared_ptr<const Recording>& recording, const Query& query);
/// The device that corresponds to one of another run: the same one, or since a job may get another card each
/// time, the only one of its kind. Null if there is none.
std::shared_ptr<const View> counterpartOf(const View& other,
                                          const std::shared_ptr<const Recording>& recording);
/// Of the device named, else of every one.
std::vector<std::shared_ptr<const View>> chosenViews(const std::shared_ptr<const Recording>& recording,
                                                     const Query& query);

}  // namespace tidemark
