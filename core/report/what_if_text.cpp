#include "core/report/what_if_text.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/report/findings.h"
#include "core/report/json.h"

namespace tidemark {
namespace {

std::string describeFailure(const Source& source, const Prediction::Failure& failure) {
  const std::string where = describeMoment(source, failure.moment);
  return fmt::format("event {}{}, where {} asks for {}", formatCount(failure.moment),
                     where.empty() ? "" : " (" + where + ")",
                     source.sites.label(source.sites.of(failure.stack)), formatBytes(failure.size));
}

Json predictionJson(const Source& source, const Prediction& prediction) {
  Json failure;
  if (const auto& oom = prediction.oom) {
    failure = {{"event", oom->moment},
               {"step", orNull(source.steps().indexAt(oom->moment))},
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
  return object;
}

}  // namespace

std::string describeConf(const Trial& trial) {
  return trial.conf.empty() ? "PyTorch's defaults" : trial.conf;
}

std::string describeOutcome(const Source& source, const Prediction& prediction) {
  if (prediction.oom) return "runs out at " + describeFailure(source, *prediction.oom);
  std::string outcome = source.device.ooms.empty() ? "gets to the end" : "gets past the request that failed";
  if (prediction.retries == 0) return outcome;
  return outcome + ", emptying its cache " +
         (prediction.retries == 1 ? "once" : countOf(prediction.retries, "time"));
}

std::string describeBasis(const Source& source, const WhatIf& whatIf) {
  if (!whatIf.refusal.empty()) return "Nothing is predicted: " + whatIf.refusal + ".";
  std::string text = fmt::format("Under its own settings the replay gives the recorded peak of {} reserved. ",
                                 formatBytes(source.levels.peak().level.reserved));
  if (!whatIf.limit) return text + "No limit is assumed.";
  return text + fmt::format("The limit is {}{}.", formatBytes(whatIf.limit->bytes),
                            whatIf.limitInferred ? ", the least that the recording shows there was" : "");
}

std::string describeRecommendation(const Source& source, const WhatIf& whatIf) {
  const Trial* best = whatIf.recommended();
  if (!best) return {};
  const Prediction& prediction = best->prediction;
  const std::string subject =
      best->conf.empty() ? "PyTorch's default settings" : "PYTORCH_CUDA_ALLOC_CONF=" + best->conf;
  const std::string peak = formatBytes(prediction.peakReserved);
  if (!whatIf.baseline.oom) {
    return fmt::format("Replayed with {}, it reserves {} instead of {}.", subject, peak,
                       formatBytes(whatIf.baseline.peakReserved));
  }
  if (prediction.oom) {
    return fmt::format("Replayed with {}, it gets further, but runs out at {}.", subject,
                       describeFailure(source, *prediction.oom));
  }
  if (source.device.ooms.empty())
    return fmt::format("Replayed with {}, it fits, with {} reserved.", subject, peak);
  return fmt::format(
      "Replayed with {}, it gets past the request that failed, with at most {} reserved; what it would ask "
      "for next is not in the recording.",
      subject, peak);
}

std::string lineToPaste(const Trial& trial) {
  if (trial.conf.empty()) return "unset PYTORCH_CUDA_ALLOC_CONF";
  // The settings were parsed, so they hold no quote.
  return fmt::format("export PYTORCH_CUDA_ALLOC_CONF={1}{0}{1}", trial.conf,
                     containsAny(trial.conf, {"[", " ", "\t"}) ? "'" : "");
}

std::string whatIfText(const Source& source, const WhatIf& whatIf, bool ranked) {
  std::size_t width = 14;
  for (const Trial& trial : whatIf.trials)
    width = std::max(width, describeConf(trial).size() + (trial.asRecorded ? 14 : 0));
  std::string text = fmt::format("{}: {}\n\n  {:<{}}{:>16}   Outcome\n", source.device.name(),
                                 describeBasis(source, whatIf), "Settings", width, "Peak reserved");
  const auto addRow = [&](const std::string& name, const Prediction& prediction) {
    text += fmt::format("  {:<{}}{:>16}   {}\n", printable(name), width, formatBytes(prediction.peakReserved),
                        printable(describeOutcome(source, prediction)));
  };
  for (const Trial& trial : whatIf.trials)
    addRow(describeConf(trial) + (trial.asRecorded ? " (as recorded)" : ""), trial.prediction);
  if (std::ranges::none_of(whatIf.trials, &Trial::asRecorded)) addRow("as recorded", whatIf.baseline);
  if (const Trial* best = whatIf.recommended()) {
    return text + fmt::format("\n{}\n\n  {}\n", printable(describeRecommendation(source, whatIf)),
                              lineToPaste(*best));
  }
  if (!ranked) return text;
  return text + (whatIf.baseline.oom
                     ? "\nNone of these gets further: the job needs less memory, not another setting.\n"
                     : "\nNone of these does clearly better than the recording's own settings.\n");
}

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
