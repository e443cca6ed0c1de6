#pragma once

#include <functional>

#include "core/model/trace.h"

namespace tidemark {

/// Makes a gap of the paired events after moment `from`. Of the blocks that were born in it, those stay that
/// are alive at its highest moment or at its end, so the peak is kept. `moved` is told the new id of each
/// that is still alive.
void thinOut(DeviceTrace& trace, Moment from, std::span<Track::Sample> samples,
             const std::function<void(BlockId was, BlockId is)>& moved);

std::size_t eventsBeforeThinning(const DeviceTrace& trace);

}  // namespace tidemark
