#pragma once

#include <QString>

#include "core/output/text/what_if_text.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

/// A predicted curve, which the timeline draws over the recorded one.
struct Forecast {
  QString label;
  std::vector<Track::Sample> bytes;
  Moment until = kNever;
  /// Where it would run out of memory.
  std::optional<Moment> failure;
};

/// Of reserved bytes.
inline std::shared_ptr<const Forecast> forecastOf(const Trial& trial) {
  const Prediction& prediction = trial.prediction;
  return std::make_shared<Forecast>("predicted with " + qt(describeConf(trial)), prediction.reserved,
                                    prediction.until,
                                    prediction.oom.transform([](const auto& oom) { return oom.moment; }));
}

}  // namespace tidemark
