#include "core/output/text/gate_text.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/output/text/finding_text.h"

namespace tidemark {
namespace {

using Doubt = Verdict::Doubt;

std::string describeDoubt(const Gate& gate, Doubt doubt) {
  switch (doubt) {
    case Doubt::NoHistory: return "it has no history";
    case Doubt::EventsMissing: return "events are missing from it";
    case Doubt::FilterMatchesNothing: return "the filter matches no memory in it";
    case Doubt::CounterNotRecorded:
      return fmt::format("it does not record {} memory; see --counter", gate.counter.name);
    case Doubt::BlocksMissing: return "it does not list every block";
    case Doubt::RanOutOfMemory: return "it ran out of memory, so the run needed more than it got";
    case Doubt::StartsMidRun:
      return "its trace starts mid-run, and the peak may have come before that; --range all judges the "
             "traced part";
    case Doubt::NoSuchDevice: return "it has no such device";
    case Doubt::OtherDeviceNotRecorded:
      return "The program used a device that is not recorded. --device judges one that is, and no other.";
    case Doubt::Unreadable: return "The file cannot be read; tidemark summary says why.";
    case Doubt::None: break;
  }
  return {};
}

std::string describePeakRule(const Gate& gate, const Verdict& verdict) {
  const std::string doubt = describeDoubt(gate, verdict.doubt);
  if (!verdict.limit) return fmt::format("The baseline's peak is unknown: {}.", doubt);
  const std::string limit = verdict.rule == Verdict::Rule::MaxPeak
                                ? "the limit of " + formatBytes(*verdict.limit)
                                : fmt::format("the baseline's {} plus {:g}%",
                                              formatBytes(verdict.baselinePeak), 100 * gate.tolerance);
  if (verdict.outcome == Verdict::Outcome::Unknown)
    return fmt::format("The recording cannot show that the peak is within {}: {}.", limit, doubt);
  const Bytes seen = *verdict.highestSeen;
  if (verdict.outcome == Verdict::Outcome::Passed)
    return fmt::format("Peak {} memory is {}, within {}.", gate.counter.name, formatBytes(seen), limit);
  return fmt::format("Peak {} memory is {}{}, which is {} over {}.", gate.counter.name,
                     doubt.empty() ? "" : "at least ", formatBytes(seen), formatBytes(seen - *verdict.limit),
                     limit);
}

std::string describeLeakRule(const Gate& gate, const Verdict& verdict) {
  if (verdict.doubt != Doubt::None)
    return fmt::format("The recording cannot rule out leaks: {}.", describeDoubt(gate, verdict.doubt));
  std::string text = describeLeakSearch(verdict.leakSearch).joined();
  for (const Pool& pool : verdict.leakSearch.pools) {
    if (pool.bytesPerStep > 0) text += " " + describePool(pool).headline;
  }
  return text;
}

/// "Device 0", or "rank 3 (run.rank3.tidemark), Device 3".
std::string subjectOf(const Verdict& verdict) {
  const std::string file =
      verdict.rank ? fmt::format("rank {} ({})", *verdict.rank, verdict.file) : verdict.file;
  return file + (file.empty() || verdict.device.empty() ? "" : ", ") + verdict.device;
}

}  // namespace

std::string_view keyOf(Verdict::Rule rule) {
  constexpr std::array<std::string_view, 3> kKeys{"max-peak", "baseline", "no-leaks"};
  return kKeys.at(static_cast<std::size_t>(rule));
}

std::string_view keyOf(Verdict::Outcome outcome) {
  constexpr std::array<std::string_view, 3> kKeys{"passed", "unknown", "failed"};
  return kKeys.at(static_cast<std::size_t>(outcome));
}

std::string describe(const Gate& gate, const Verdict& verdict) {
  if (verdict.doubt == Doubt::OtherDeviceNotRecorded || verdict.doubt == Doubt::Unreadable)
    return describeDoubt(gate, verdict.doubt);
  return verdict.rule == Verdict::Rule::NoLeaks ? describeLeakRule(gate, verdict)
                                                : describePeakRule(gate, verdict);
}

std::string verdictsText(const Gate& gate, std::span<const Verdict> verdicts) {
  constexpr std::array<std::string_view, 3> kMeaningOfBlame{"held", "more", "a step"};
  std::string text;
  for (const Verdict& verdict : verdicts) {
    text += paragraph(
        fmt::format("{:<9}", keyOf(verdict.outcome)),
        fmt::format("--{}, {}: {}", keyOf(verdict.rule), subjectOf(verdict), describe(gate, verdict)));
    for (const Verdict::Culprit& culprit : verdict.blame) {
      const std::string function =
          culprit.function == culprit.site ? "" : fmt::format(" ({:.60})", culprit.function);
      text += fmt::format(
          "{:>20} {}   {}\n", formatBytes(culprit.bytes),
          kMeaningOfBlame.at(static_cast<std::size_t>(verdict.rule)),
          printable(culprit.site + function + (culprit.holder.empty() ? "" : ", held by " + culprit.holder)));
    }
  }
  return text;
}

}  // namespace tidemark
