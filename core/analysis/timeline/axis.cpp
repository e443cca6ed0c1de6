#include "core/analysis/timeline/axis.h"

#include <cmath>

namespace tidemark {

double Axis::length() const {
  const Moment last = device_->lastMoment();
  if (!byClock_) return last + 1.0;
  // The final state has no duration; it gets a sliver so that it can be seen and picked.
  return (static_cast<double>(device_->timeAt(last)) * 1.002) + 1;
}

double Axis::position(Moment moment) const {
  if (moment > device_->lastMoment()) return length();
  return byClock_ ? static_cast<double>(device_->timeAt(moment)) : moment;
}

Moment Axis::momentAt(double position) const {
  const double inside = std::clamp(position, 0.0, length());
  if (byClock_) return device_->momentAt(static_cast<Microseconds>(inside));
  return std::min(static_cast<Moment>(inside), device_->lastMoment());
}

std::vector<Range> Axis::columns(double from, double to, int count) const {
  const auto lastBefore = [&](double position) { return momentAt(std::nextafter(position, -1.0)); };
  std::vector<Range> ranges(count);
  Moment firstUnseen = from <= 0 ? 0 : lastBefore(from) + 1;
  for (int column = 0; column < count; ++column) {
    const Moment first = std::min(momentAt(std::lerp(from, to, 1.0 * column / count)), firstUnseen);
    ranges[column] = {first, std::max(first, lastBefore(std::lerp(from, to, (column + 1.0) / count)))};
    firstUnseen = ranges[column].last + 1;
  }
  return ranges;
}

}  // namespace tidemark
