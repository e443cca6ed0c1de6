#pragma once

#include <string>

#include "core/analysis/allocator/replay.h"

namespace tidemark {

struct Trial {
  /// A whole value of `PYTORCH_CUDA_ALLOC_CONF`; empty for the defaults.
  std::string conf;
  /// Whether these are the recording's own settings.
  bool asRecorded = false;
  Prediction prediction;
  /// After a late start, the least and the most that it may reserve, by where the older blocks would lie.
  std::optional<std::pair<Bytes, Bytes>> peakRange;
};

/// Why a recording cannot be replayed.
struct Refusal {
  enum class Kind : std::uint8_t {
    OtherAllocator,
    NoHistory,
    NoSegments,
    HasGaps,
    UnmodelledSettings,
    /// Under the recording's own settings, the replay does not give what was recorded.
    Departs,
    /// The same, and its settings depend on a limit that the recording does not show.
    NeedsLimit,
  };

  Kind kind = Kind::OtherAllocator;
  Moment departure = 0;
  std::string settingsProblem;
};

/// The answer to "what would these settings do?".
struct WhatIf {
  /// If there is one, nothing is predicted.
  std::optional<Refusal> refusal;
  std::optional<MemoryLimit> limit;
  /// The limit was worked out from the recording's retries and OOMs.
  bool limitInferred = false;
  /// It starts late and its steps vary, so what other settings would have cached before it cannot be told.
  bool pastIsUnknown = false;
  /// The recording's own settings, under `limit`.
  Prediction baseline;
  /// Best first: those that last longest, then those that reserve least.
  std::vector<Trial> trials;

  /// The best trial, if it gets further than the baseline or reserves clearly less.
  const Trial* recommended() const;
};

/// Replays the recording under each of `confs`, or with none, under the usual settings; but first under its
/// own, which must give what was recorded. Throws InputError if one of `confs` cannot be used.
WhatIf predict(const DeviceIndex& index, std::vector<std::string> confs = {},
               std::optional<Bytes> limit = {});

/// Replays other requests under the recording's own settings. Empty if the recording cannot be replayed.
using Replayer = std::function<Prediction(const Rewrite&, std::optional<MemoryLimit>)>;
Replayer replayerOf(const DeviceIndex& index);

/// What to volunteer. It replays only if the figures leave room for a gain; else there are no trials.
WhatIf adviseOnAllocator(const DeviceIndex& index);

}  // namespace tidemark
