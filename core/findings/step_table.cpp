#include "core/findings/step_table.h"

#include "core/index/counters.h"

namespace tidemark {

StepRow stepRow(const Source& source, std::size_t step) {
  const Device& device = source.device;
  const Range range = source.steps().list[step];
  const Peak& peak = source.steps().peaks[step];
  StepRow row{.index = source.steps().numberOf(step),
              .range = range,
              .peakAllocated = kAllocated.in(peak.level, device.has),
              .peakReserved = kReserved.in(peak.level, device.has),
              .activeAtEnd = source.levels.at(range.last).active,
              .allocations = device.blocksBornBefore(range.last + 1) - device.blocksBornBefore(range.first),
              .hasPeak = peak.moment == source.levels.peak().moment};
  if (device.has.clock)
    row.duration = device.timeAt(std::min(range.last + 1, device.lastMoment())) -
                   device.timeAt(std::min(range.first, device.lastMoment()));
  return row;
}

}  // namespace tidemark
