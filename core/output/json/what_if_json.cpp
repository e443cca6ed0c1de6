#include "core/output/json/what_if_json.h"

#include "core/output/json/json.h"
#include "core/output/text/what_if_text.h"

namespace tidemark {
namespace {

Json predictionJson(const Source& source, const Prediction& prediction) {
  Json failure;
  if (const auto& oom = prediction.oom) {
    failure = {{"event", oom->moment},
               {"step", orNull(source.steps().numberAt(oom->moment))},
               {"size", oom->size},
               {"site", source.sites.location(source.sites.of(oom->stack))}};
  }
  return {{"peak_reserved", prediction.peakReserved},
          {"oom", prediction.oom.has_value()},
          {"oom_at", failure},
          {"retries", prediction.retries},
          {"outcome", describeOutcome(source, prediction)}};
}

Json trialJson(const Source& source, const Trial& trial) {
  Json object{{"conf", trial.conf}};
  object.update(predictionJson(source, trial.prediction));
  object["peak_reserved_range"] =
      trial.peakRange ? Json::array({trial.peakRange->first, trial.peakRange->second}) : Json();
  return object;
}

}  // namespace

std::string whatIfJson(const Source& source, const WhatIf& whatIf) {
  Json root{{"schema", 1}, {"device", source.device.index}};
  root.update(trialJson(source, whatIf.trials.front()));
  root["limit"] = whatIf.limit ? Json(whatIf.limit->bytes) : Json();
  root["limit_inferred"] = whatIf.limitInferred;
  root["as_recorded"] = predictionJson(source, whatIf.baseline);
  root["recommended"] = whatIf.recommended() ? Json(whatIf.recommended()->conf) : Json();
  for (const Trial& trial : whatIf.trials) root["trials"].push_back(trialJson(source, trial));
  return dumpJson(root);
}

}  // namespace tidemark
