#pragma once

#include "core/analysis/call_tree.h"
#include "core/analysis/step_difference.h"

namespace tidemark {

/// Why a request failed. It describes the whole device, whatever the filter.
struct OomVerdict {
  enum class Cause : std::uint8_t { Capacity, Fragmentation };

  Oom oom;
  Cause cause = Cause::Capacity;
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
  Breakdown breakdown;
  /// What leaks held at that moment, by the leak's site.
  std::vector<SiteTotal> leaked;
  std::optional<StepDifference> difference;
};

/// If so, a limit on the process refused the request, not the card.
bool driverHadRoom(const Oom& oom);

OomVerdict explainOom(const Source& source, const Oom& oom);

/// The most that the allocator can reserve, from an OOM or the card's size.
std::optional<Bytes> knownLimit(const Source& source);

/// In about how many more steps the leaks fill what is left at the peak. Needs a known limit.
std::optional<std::int64_t> stepsUntilFull(const Source& source);

}  // namespace tidemark
