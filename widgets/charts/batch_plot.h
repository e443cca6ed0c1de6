#pragma once

#include <QWidget>

#include "core/analysis/batch/fit.h"

namespace tidemark {

/// The peak against the batch size, with the limit.
class BatchPlot : public QWidget {
 public:
  struct Curve {
    Fit fit;
    /// By rising batch size.
    std::vector<std::pair<std::int64_t, BatchModel::Peaks>> points;
    std::vector<std::int64_t> recorded;
  };

  /// Any thread may call it. With no limit given or known, it goes a few times past the recordings.
  static Curve curveOf(const BatchModel& model, std::optional<Bytes> limit);

  BatchPlot();
  void setCurve(Curve curve);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Curve curve_;
};

}  // namespace tidemark
