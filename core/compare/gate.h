#pragma once

#include "core/analysis/counters.h"
#include "core/compare/excerpt.h"

namespace tidemark {

/// What `tidemark check` asks of a recording.
struct Gate {
  Counter counter = kAllocated;
  std::optional<Bytes> maxPeak;
  bool noLeaks = false;
  std::shared_ptr<const Recording> baseline;
  /// How far above the baseline's peak is still fine, as a share of it.
  double tolerance = 0.05;
  /// The part to judge, as excerptOf() reads it. Naming one leaves out what came before the trace.
  std::string range;
};

struct Verdict {
  /// From the best to the worst.
  enum class Outcome : std::uint8_t { Passed, Unknown, Failed };

  struct Culprit {
    std::string site;
    std::string function;
    /// What it holds at the peak, holds more than in the baseline, or leaks in a step.
    Bytes bytes = 0;
  };

  /// "max-peak", "baseline" or "no-leaks".
  std::string_view rule;
  std::string device;
  Outcome outcome = Outcome::Unknown;
  std::string message;
  std::optional<Bytes> peak;
  std::optional<Bytes> limit;
  std::vector<Culprit> blame;
};

/// One for each rule and device. Unless the query names a device, these are the accelerators, if there are
/// any.
std::vector<Verdict> applyGate(const Gate& gate, const std::shared_ptr<const Recording>& recording,
                               const Query& query);

Verdict::Outcome worstOf(std::span<const Verdict> verdicts);

std::string verdictsText(std::span<const Verdict> verdicts);
std::string verdictsJson(std::span<const Verdict> verdicts);

}  // namespace tidemark
