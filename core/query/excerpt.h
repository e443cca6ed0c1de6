#pragma once

#include "core/query/query.h"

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

}  // namespace tidemark
