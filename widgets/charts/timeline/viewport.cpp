#include "widgets/charts/timeline/viewport.h"

namespace tidemark {

void Viewport::reset(const Device& device, bool byClock) {
  device_ = &device;
  byClock_ = byClock;
  axis_.emplace(device, byClock);
  forget();
  move(0, axis().length(), Gesture::None);
}

void Viewport::continueWith(const Device& device, const Continuation& continuation, bool atEnd) {
  const bool whole = span() >= axis().length();
  const Moment anchor = axis().momentAt(to_);
  const double beyondAnchor = to_ - axis().position(anchor);
  device_ = &device;
  axis_.emplace(device, byClock_);
  if (whole) return move(0, axis().length(), Gesture::None);
  const double to = atEnd ? axis().length() : axis().position(continuation.moment(anchor)) + beyondAnchor;
  move(to - span(), to, Gesture::None);
}

void Viewport::setByClock(bool byClock) {
  byClock_ = byClock;
  if (!axis_) return;
  const Range shown = axis_->columns(from_, to_, 1).front();
  axis_.emplace(*device_, byClock);
  forget();
  move(axis().position(shown.first), axis().position(shown.last + 1), Gesture::None);
}

double Viewport::clampSpan(double span) const {
  constexpr double kNarrowest = 8;
  return std::min(std::max(span, kNarrowest), axis().length());
}

void Viewport::move(double from, double to, Gesture gesture) {
  const std::pair before(from_, to_);
  const double span = clampSpan(to - from);
  from_ = std::clamp((from + to - span) / 2, 0.0, axis().length() - span);
  to_ = from_ + span;
  if (gesture != Gesture::None && before != std::pair(from_, to_)) {
    if (std::exchange(lastGesture_, gesture) != gesture || gesture == Gesture::Jump)
      earlier_.push_back(before);
    later_.clear();
  }
  Q_EMIT changed();
}

void Viewport::revisit(History& source, History& other) {
  if (source.empty()) return;
  const auto [from, to] = source.back();
  source.pop_back();
  other.emplace_back(from_, to_);
  lastGesture_ = Gesture::None;
  move(from, to, Gesture::None);
}

void Viewport::forget() {
  earlier_.clear();
  later_.clear();
  lastGesture_ = Gesture::None;
}

void Viewport::show(Range range) {
  move(axis().position(range.first), axis().position(range.last + 1), Gesture::Jump);
}

void Viewport::zoom(double factor, double anchor) {
  const double scale = clampSpan(span() * factor) / span();
  move(anchor - ((anchor - from_) * scale), anchor + ((to_ - anchor) * scale), Gesture::Zoom);
}

void Viewport::bringIntoView(Moment moment) {
  const double position = axis().position(moment);
  if (position < from_ || position >= to_) pan(position - ((from_ + to_) / 2));
}

}  // namespace tidemark
