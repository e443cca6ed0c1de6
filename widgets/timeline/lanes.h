#pragma once

#include <QPainter>

#include "widgets/common/theme.h"
#include "widgets/timeline/viewport.h"

namespace tidemark {

/// The rows of bands above the timeline: steps, phases, and the user's `record_function` scopes.
class Lanes {
 public:
  struct Band {
    Range range;
    /// A step's index, a Phase or a scope's name, by lane.
    std::uint32_t subject = 0;
  };

  /// Before the analyses end, the lanes of steps and phases are there but empty.
  void update(const Source& source, bool analysed);

  int count() const { return static_cast<int>(lanes_.size()); }
  /// The projection's area is that of all lanes.
  void paint(QPainter& painter, const Theme& theme, const Projection& projection) const;
  const Band* bandAt(int lane, Moment moment) const;
  QString label(int lane, const Band& band) const;

 private:
  const Source* source_ = nullptr;
  /// Each is disjoint and in order.
  std::vector<std::vector<Band>> lanes_;
};

}  // namespace tidemark
