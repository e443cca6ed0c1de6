#include "core/output/text/what_if_text.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/output/text/finding_text.h"

namespace tidemark {
namespace {

std::string describeFailure(const Source& source, const Prediction::Failure& failure) {
  const std::string where = describeMoment(source, failure.moment);
  return fmt::format("event {}{}, where {} asks for {}", formatCount(failure.moment),
                     where.empty() ? "" : " (" + where + ")",
                     source.sites.label(source.sites.of(failure.stack)), formatBytes(failure.size));
}

std::string describeRefusal(const Source& source, const Refusal& refusal) {
  const std::string departure = "under its own settings the replay departs from the recording at event " +
                                formatCount(refusal.departure);
  switch (refusal.kind) {
    case Refusal::Kind::OtherAllocator:
      return source.device.name() + " is not managed by the caching allocator that is modelled";
    case Refusal::Kind::NoHistory:
      return "the recording has no events to replay. Call torch.cuda.memory._record_memory_history() before "
             "building the model";
    case Refusal::Kind::NoSegments:
      return "the recording does not have its segments, so a replay cannot be checked. Record a snapshot "
             "with torch.cuda.memory._dump_snapshot()";
    case Refusal::Kind::HasGaps:
      return "the file has dropped some events to keep to its size. Record fewer steps with --steps, or "
             "raise --max-size";
    case Refusal::Kind::UnmodelledSettings: return refusal.settingsProblem;
    case Refusal::Kind::NeedsLimit:
      return departure +
             ". It uses garbage_collection_threshold, so give the limit that the process ran under";
    case Refusal::Kind::Departs: break;
  }
  return departure +
         ". It may come from another allocator, lack events, or have changed its settings as it ran";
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

std::string describeOutcome(const Source& source, const Trial& trial) {
  const auto [least, most] = trial.peakRange.value_or(std::pair<Bytes, Bytes>());
  return describeOutcome(source, trial.prediction) +
         (100 * (most - least) > most
              ? fmt::format("; between {} and {}", formatBytes(least), formatBytes(most))
              : "");
}

std::string describeBasis(const Source& source, const WhatIf& whatIf) {
  if (whatIf.refusal) return "Nothing is predicted: " + describeRefusal(source, *whatIf.refusal) + ".";
  std::string text = fmt::format("Under its own settings the replay gives the recorded peak of {} reserved. ",
                                 formatBytes(source.levels.peak().level.reserved));
  if (startsLate(source))
    text += "It starts late, so where its older blocks would lie under other settings is an estimate. ";
  if (whatIf.pastIsUnknown)
    text +=
        "Its steps vary in size, and earlier ones may have raised any of these figures; record from the "
        "start for exact ones. ";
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
  const auto addRow = [&](const std::string& name, const Trial& trial) {
    text +=
        fmt::format("  {:<{}}{:>16}   {}\n", printable(name), width,
                    formatBytes(trial.prediction.peakReserved), printable(describeOutcome(source, trial)));
  };
  for (const Trial& trial : whatIf.trials)
    addRow(describeConf(trial) + (trial.asRecorded ? " (as recorded)" : ""), trial);
  if (std::ranges::none_of(whatIf.trials, &Trial::asRecorded))
    addRow("as recorded", {.prediction = whatIf.baseline});
  if (const Trial* best = whatIf.recommended()) {
    return text + fmt::format("\n{}\n\n  {}\n", printable(describeRecommendation(source, whatIf)),
                              lineToPaste(*best));
  }
  if (!ranked) return text;
  return text + (whatIf.baseline.oom
                     ? "\nNone of these gets further: the job needs less memory, not another setting.\n"
                     : "\nNone of these does clearly better than the recording's own settings.\n");
}

}  // namespace tidemark
