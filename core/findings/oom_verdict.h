#pragma once

#include "core/analysis/training/step_difference.h"
#include "core/index/site_totals.h"
#include "core/query/source.h"

namespace tidemark {

/// Why a request failed. It describes the whole device, whatever the filter.
struct OomVerdict {
  enum class Cause : std::uint8_t { Capacity, Fragmentation };
  /// What a lack of capacity comes down to, where one thing stands out.
  enum class Culprit : std::uint8_t { None, TheRequest, Activations, ModelState };

  Oom oom;
  Cause cause = Cause::Capacity;
  Culprit culprit = Culprit::None;
  Level level;
  /// Reserved but not active: cached, and of no use to this request.
  Bytes unusable = 0;
  Bytes largestFree = 0;
  /// The driver had room, so a limit on this process was what refused.
  bool processLimit = false;
  /// Held by the CUDA context, libraries and other processes. Needs the card's size.
  std::optional<Bytes> outsideAllocator;
  std::optional<std::size_t> step;
  std::optional<Phase> phase;
  /// Free bytes that each site's live blocks keep from being given back.
  std::vector<SiteTotal> pinnedBy;
  std::vector<SiteTotal> filledBy;
  std::vector<HolderTotal> heldBy;
  Breakdown breakdown;
  /// What leaks held at that moment, by the leak's site.
  std::vector<SiteTotal> leaked;
  std::optional<StepDifference> difference;
  /// For the first OOM: allocator settings that a replay shows to get further.
  const Trial* betterSetting = nullptr;
  /// The change to the program that frees the most at that moment, and how much. It may be null.
  const Advice* advice = nullptr;
  Bytes adviceFrees = 0;
};

/// The gist of a verdict, which can outlive its recording.
struct FailedRequest {
  std::string site;
  Bytes size = 0;
  OomVerdict::Cause cause = OomVerdict::Cause::Capacity;
  std::optional<std::size_t> step;
  std::optional<Phase> phase;
};

OomVerdict explainOom(const Source& source, const Oom& oom);
FailedRequest failedRequestOf(const Source& source, const OomVerdict& verdict);

/// In about how many more steps the leaks fill what is left at the peak. Needs a known limit.
std::optional<std::int64_t> stepsUntilFull(const Source& source);

}  // namespace tidemark
