#pragma once

#include <vector>

#include "core/model/recording.h"

namespace tidemark {

/// Lays a device's moments along a line, by event number or by microseconds since the first event.
/// A moment reaches from its position to the next one's.
class Axis {
 public:
  Axis(const Device& device, bool byClock) : device_(&device), byClock_(byClock && device.has.clock) {}

  bool byClock() const { return byClock_; }
  double length() const;
  /// Of the moment after the last, this is length().
  double position(Moment moment) const;
  Moment momentAt(double position) const;
  /// The moments in each of `count` equal parts of [from, to). None is left out, however brief.
  std::vector<Range> columns(double from, double to, int count) const;

 private:
  const Device* device_;
  bool byClock_;
};

}  // namespace tidemark
