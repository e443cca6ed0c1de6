#include "core/model/recording.h"

namespace tidemark {

std::string Device::name() const {
  return kind == DeviceKind::Host ? "Pinned host memory" : "Device " + std::to_string(index);
}

Moment Device::momentAt(Microseconds time) const {
  if (events.empty()) return 0;
  return std::ranges::upper_bound(events, events.front().time + time, {}, &Event::time) - events.begin();
}

BlockId Device::blocksBornBefore(Moment moment) const {
  return std::ranges::lower_bound(blocks, moment, {}, &Block::born) - blocks.begin();
}

}  // namespace tidemark
