#pragma once

#include "core/findings/findings.h"
#include "core/index/counters.h"
#include "core/query/excerpt.h"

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
  enum class Rule : std::uint8_t { MaxPeak, Baseline, NoLeaks };
  /// From the best to the worst.
  enum class Outcome : std::uint8_t { Passed, Unknown, Failed };
  /// Why a recording cannot show that the rule holds.
  enum class Doubt : std::uint8_t {
    None,
    NoHistory,
    EventsMissing,
    FilterMatchesNothing,
    CounterNotRecorded,
    BlocksMissing,
    RanOutOfMemory,
    StartsMidRun,
    NoSuchDevice,
    OtherDeviceNotRecorded,
    Unreadable,
  };

  struct Culprit {
    std::string site;
    std::string function;
    /// What it holds at the peak, holds more than in the baseline, or leaks in a step.
    Bytes bytes = 0;
    /// Of a leak, if that is known.
    std::string holder;
  };

  Rule rule = Rule::MaxPeak;
  std::string device;
  Outcome outcome = Outcome::Unknown;
  Doubt doubt = Doubt::None;
  /// The most that the recording shows, which is its `peak` only if it has history.
  std::optional<Bytes> highestSeen;
  std::optional<Bytes> peak;
  /// Empty for a baseline whose peak is unknown; the doubt is then about the baseline.
  std::optional<Bytes> limit;
  Bytes baselinePeak = 0;
  LeakSearch leakSearch;
  std::vector<Culprit> blame;
  /// If several files were checked.
  std::string file;
  std::optional<std::int64_t> rank;
};

/// One for each rule and device. Unless the query names a device, these are the accelerators, if there are
/// any.
std::vector<Verdict> applyGate(const Gate& gate, const std::shared_ptr<const Recording>& recording,
                               const Query& query);

Verdict::Outcome worstOf(std::span<const Verdict> verdicts);

}  // namespace tidemark
