#pragma once

#include "core/query/view.h"

namespace tidemark {

/// Throws RecordingError if the recording has none.
void requireDevice(const Recording& recording);

/// The slot in `recording.devices` for "0", "cuda:0", "cpu", "host" or "heap". Throws RecordingError.
std::size_t findDevice(const Recording& recording, std::string_view name);

/// Throws InputError unless the view has allocations to compare or export, rather than counters alone.
void requireAllocations(const View& view);

/// Which device of a recording to look at, and how.
struct Query {
  /// As findDevice() reads it; empty for the busiest, or for all where all can be shown.
  std::string device;
  Filter filter;
  Hints hints;
};

/// Throws RecordingError if the recording has no such device, or none at all.
std::shared_ptr<const View> chosenView(const std::shared_ptr<const Recording>& recording, const Query& query);
/// The device that corresponds to one of another run: the same one, or since a job may get another card each
/// time, the only one of its kind. Null if there is none.
std::shared_ptr<const View> counterpartOf(const View& other,
                                          const std::shared_ptr<const Recording>& recording);
/// Of the device named, else of every one but the heap, whose blocks are only samples.
std::vector<std::shared_ptr<const View>> chosenViews(const std::shared_ptr<const Recording>& recording,
                                                     const Query& query);

/// Another device of the same recording, under the same filter. `leader` is the busiest.
std::shared_ptr<const View> viewBeside(const View& leader, std::size_t slot);

}  // namespace tidemark
