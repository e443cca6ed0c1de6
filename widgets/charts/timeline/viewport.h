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
  void show(double from, double to) { move(from, to, Gesture::Drag); }
  void show(Range range);
  void showAll() { move(0, axis().length(), Gesture::Jump); }
  /// `factor` below 1 zooms in; `anchor` stays where it is on the screen.
  void zoom(double factor, double anchor);
  void pan(double distance) { show(from_ + distance, to_ + distance); }
  void bringIntoView(Moment moment);
  /// Through what was shown before. A run of zooms counts as one move, and so does a run of pans.
  void goBack() { revisit(earlier_, later_); }
  void goForward() { revisit(later_, earlier_); }
  bool canGoBack() const { return !earlier_.empty(); }
  bool canGoForward() const { return !later_.empty(); }

  const Axis& axis() const { return *axis_; }
  double from() const { return from_; }
  double to() const { return to_; }
  double span() const { return to_ - from_; }

 Q_SIGNALS:
  void changed();

 private:
  /// `None` is a move that the user did not make.
  enum class Gesture : std::uint8_t { None, Jump, Zoom, Drag };
  using History = std::vector<std::pair<double, double>>;

  void move(double from, double to, Gesture gesture);
  void revisit(History& source, History& other);
  void forget();
  double clampSpan(double span) const;

  const Device* device_ = nullptr;
  bool byClock_ = false;
  std::optional<Axis> axis_;
  double from_ = 0;
  double to_ = 1;
  Gesture lastGesture_ = Gesture::None;
  History earlier_;
  History later_;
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
