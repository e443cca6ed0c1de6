#pragma once

#include <QWidget>

#include "core/findings/comparison.h"

namespace tidemark {

/// The active bytes of two excerpts, on one scale of bytes and one of events.
class LevelChart : public QWidget {
 public:
  /// The peak in each column. The shorter excerpt has fewer.
  using Curves = Both<std::vector<Bytes>>;

  /// Any thread may call it.
  static Curves curvesOf(const Both<Excerpt>& excerpts);

  LevelChart();
  void setCurves(Curves curves);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Curves curves_;
};

}  // namespace tidemark
