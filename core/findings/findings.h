#pragma once

#include <variant>

#include "core/findings/summary.h"

namespace tidemark {

enum class Severity : std::uint8_t { Info, Warning, Danger };

/// What can be said about leaks as a whole.
struct LeakSearch {
  enum class Outcome : std::uint8_t {
    /// Blocks of this device grow in a way that matters.
    Found,
    /// They do not, but something else in the process does.
    FoundElsewhere,
    /// They do not. The busiest device's summary speaks for the process.
    NoneOnThisDevice,
    /// Something is listed as growing, but is too small to matter.
    OnlySmallGrowth,
    None,
    TooFewSteps,
    DeviceNotRecorded,
  };

  Outcome outcome = Outcome::TooFewSteps;
  std::int64_t steps = 0;
  std::int64_t leaks = 0;
  std::int64_t hiddenByFilter = 0;

  /// What was judged: each device with the slowest growth that its total would have shown, and the pools.
  struct Judged {
    std::string device;
    bool isHeap = false;
    Bytes slowestVisible = 0;
    bool grows = false;
  };
  std::vector<Judged> devices;
  std::vector<Pool> pools;
  bool workersTooBrief = false;
  bool hasHistory = true;
};

/// One answer about a device, without words. It points into the summary's source.
struct Finding {
  struct OutOfMemory {
    /// Into Summary::ooms.
    std::size_t verdict = 0;
  };
  struct MoreOoms {
    std::int64_t count = 0;
  };
  struct UnusualStep {
    StepDifference difference;
    /// Else it only peaks high.
    bool failed = false;
  };
  /// The next three are about `trend`.
  struct Leak {
    std::optional<std::int64_t> stepsUntilFull;
  };
  struct GrowingBlock {};
  struct Cycle {};
  /// On another device, or on the heap.
  struct GrowthElsewhere {
    /// Into ProcessGrowth::devices.
    std::size_t device = 0;
    const Trend* trend = nullptr;
  };
  struct MoreLeaks {
    std::int64_t count = 0;
  };
  struct PeakContents {
    /// An OOM's verdict has just listed the same blocks.
    bool repeatsOom = false;
  };
  struct CountersOnly {};
  struct BestAdvice {
    const Advice* advice = nullptr;
  };
  struct BetterSetting {
    Bytes saves = 0;
  };

  /// Which view shows the evidence.
  enum class Topic : std::uint8_t { Oom, Difference, Leak, Peak, Advice };

  std::variant<OutOfMemory, MoreOoms, UnusualStep, Leak, GrowingBlock, Cycle, GrowthElsewhere, Pool,
               MoreLeaks, PeakContents, CountersOnly, BestAdvice, BetterSetting, LeakSearch>
      what;
  Topic topic = Topic::Peak;
  Severity severity = Severity::Info;
  /// The evidence: a moment, and perhaps an allocation, a trend or the replay behind its advice.
  Moment moment = 0;
  BlockId block = kNoBlock;
  const Trend* trend = nullptr;
  const Trial* trial = nullptr;
  /// What the holder of this growth also keeps on other devices.
  std::vector<GrowthElsewhere> withSameHolder;
};

/// Most important first.
std::vector<Finding> findingsOf(const Summary& summary);

LeakSearch leakSearchOf(const Summary& summary);

}  // namespace tidemark
