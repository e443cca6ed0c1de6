#include "widgets/charts/timeline/viewport.h"

namespace tidemark {

void Viewport::reset(const Device& device, bool byClock) {
  device_ = &device;
  byClock_ = byClock;
  axis_.emplace(device, byClock);
  showAll();
}

void Viewport::continueWith(const Device& device, const Continuation& continuation, bool atEnd) {
  const bool whole = span() >= axis().length();
  const Moment anchor = axis().momentAt(to_);
  const double beyondAnchor = to_ - axis().position(anchor);
  device_ = &device;
  axis_.emplace(device, byClock_);
  if (whole) return showAll();
  const double to = atEnd ? axis().length() : axis().position(continuation.moment(anchor)) + beyondAnchor;
  show(to - span(), to);
}

void Viewport::setByClock(bool byClock) {
  byClock_ = byClock;
  if (!axis_) return;
  const Range shown = axis_->columns(from_, to_, 1).front();
  axis_.emplace(*device_, byClock);
  show(shown);
}

double Viewport::clampSpan(double span) const {
  constexpr double kNarrowest = 8;
  return std::min(std::max(span, kNarrowest), axis().length());
}

void Viewport::show(double from, double to) {
  const double span = clampSpan(to - from);
  from_ = std::clamp((from + to - span) / 2, 0.0, axis().length() - span);
  to_ = from_ + span;
  Q_EMIT changed();
}

void Viewport::show(Range range) {
  show(axis().position(range.first), axis().position(range.last + 1));
}

void Viewport::zoom(double factor, double anchor) {
  const double scale = clampSpan(span() * factor) / span();
  show(anchor - ((anchor - from_) * scale), anchor + ((to_ - anchor) * scale));
}

void Viewport::bringIntoView(Moment moment) {
  const double position = axis().position(moment);
  if (position < from_ || position >= to_) pan(position - ((from_ + to_) / 2));
}

}  // namespace tidemark
