#include "core/index/levels.h"

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

inline void raise(Peak& peak, const Level& level, Moment moment) {
  if (level.active > peak.level.active) peak.moment = moment;
  peak.level = {std::max(peak.level.requested, level.requested),
                std::max(peak.level.allocated, level.allocated), std::max(peak.level.active, level.active),
                std::max(peak.level.reserved, level.reserved)};
}

}  // namespace

[[gnu::always_inline]] inline void Levels::advance(Level& level, Moment to) const {
  const Event& event = device_.events[to - 1];
  if (event.action > Action::FreeCompleted) [[unlikely]] {
    if (event.action <= Action::SegmentUnmap) level.reserved += device_.segmentChanges[event.subject].delta;
    return;
  }
  // Without branches: which of the three comes next is hard to predict.
  const Block& block = device_.blocks[event.subject];
  const Bytes counted = counts(event.block());
  const Bytes born = block.born == to;
  const Bytes change = (born - (block.freed == to)) * counted;
  level.requested += change * block.requested;
  level.active += change * block.size;
  level.allocated += (born - (block.released == to)) * counted * block.size;
}

Levels::Levels(const Device& device, const BlockMask& mask) : device_(device), mask_(mask) {
  Level level;
  for (BlockId id{}, older = device.blocksBornBefore(1); id < older; ++id) {
    if (!counts(id)) continue;
    const Block& block = device.blocks[id];
    level.requested += block.requested;
    level.active += block.size;
    if (block.released != 0) level.allocated += block.size;
  }
  for (const Segment& segment : device.segments) {
    if (segment.born == 0) level.reserved += segment.size;
  }
  const Moment last = device.lastMoment();
  checkpoints_.reserve((last / kRun) + 1);
  for (Moment first = 0; first <= last; first += kRun) {
    stopIfCancelled(first);
    if (first > 0) advance(level, first);
    Checkpoint checkpoint{level, {level, first}};
    for (Moment moment = first + 1; moment <= std::min(last, first + kRun - 1); ++moment) {
      advance(level, moment);
      raise(checkpoint.peak, level, moment);
    }
    checkpoints_.push_back(checkpoint);
  }
  // With history off, the one event that PyTorch keeps is no record of a peak.
  overall_ = peak({device.has.history ? 0 : last, last});
}

Level Levels::at(Moment moment) const {
  Level level = checkpoints_[moment / kRun].first;
  for (Moment to = moment - (moment % kRun) + 1; to <= moment; ++to) advance(level, to);
  return level;
}

Peak Levels::peak(Range range) const {
  range.first = std::min(range.first, range.last);  // a step without events has the level before it
  Level level = at(range.first);
  Peak peak{level, range.first};
  for (Moment moment = range.first + 1; moment <= range.last;) {
    if (moment % kRun != 0) {
      advance(level, moment);
    } else if (const Checkpoint& checkpoint = checkpoints_[moment / kRun]; moment + kRun - 1 > range.last) {
      level = checkpoint.first;
    } else {
      raise(peak, checkpoint.peak.level, checkpoint.peak.moment);
      moment += kRun;
      continue;
    }
    raise(peak, level, moment++);
  }
  return peak;
}

}  // namespace tidemark
