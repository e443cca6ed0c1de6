#pragma once

#include <QObject>
#include <QRect>

#include "core/analysis/compare/continuation.h"
#include "core/analysis/timeline/axis.h"

namespace tidemark {

/// The part of the axis that the timeline shows.
class Viewport : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;

  /// Shows all of a new device.
  void reset(const Device& device, bool byClock);
  /// Moves to a later recording of the device. If all was shown, all is; else the same moments, or with
  /// `atEnd`, as long a stretch at the end.
  void continueWith(const Device& device, const Continuation& continuation, bool atEnd);
  /// Keeps the same moments in view.
  void setByClock(bool byClock);
  void show(double from, double to);
  void show(Range range);
  void showAll() { show(0, axis().length()); }
  /// `factor` below 1 zooms in; `anchor` stays where it is on the screen.
  void zoom(double factor, double anchor);
  void pan(double distance) { show(from_ + distance, to_ + distance); }
  void bringIntoView(Moment moment);

  const Axis& axis() const { return *axis_; }
  double from() const { return from_; }
  double to() const { return to_; }
  double span() const { return to_ - from_; }

 Q_SIGNALS:
  void changed();

 private:
  double clampSpan(double span) const;

  const Device* device_ = nullptr;
  bool byClock_ = false;
  std::optional<Axis> axis_;
  double from_ = 0;
  double to_ = 1;
};

/// Between axis positions and the x of a widget.
struct Projection {
  const Axis& axis;
  double from;
  double to;
  QRect area;

  double x(double position) const {
    // Far outside, painters overflow.
    return area.left() + (std::clamp((position - from) / (to - from), -1.0, 2.0) * area.width());
  }
  double position(double x) const { return from + ((x - area.left()) / area.width() * (to - from)); }
  double leftOf(Moment moment) const { return x(axis.position(moment)); }
  double rightOf(Moment moment) const { return x(axis.position(moment + 1)); }
  double middleOf(Moment moment) const { return x((axis.position(moment) + axis.position(moment + 1)) / 2); }
};

}  // namespace tidemark
