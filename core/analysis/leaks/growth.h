#pragma once

#include <vector>

#include "core/analysis/holders/holder_tree.h"
#include "core/analysis/training/steps.h"
#include "core/index/device_index.h"

namespace tidemark {

/// With fewer steps, finding no leak proves nothing.
constexpr std::size_t kStepsToRuleOutLeaks = 8;

/// Below this, a growing block or a cycle is listed but fails no check.
constexpr Bytes kSizeThatMatters = kMiB;

/// A site whose memory rises from step to step.
struct Trend {
  SiteId site{};
  /// An example.
  StackId stack = kEmptyStack;
  Bytes bytesPerStep = 0;
  /// It grows once in about this many steps.
  std::size_t interval = 1;
  /// The line keeps the tensors of a whole forward pass, which many sites allocated.
  bool keepsGraph = false;
  /// Requested bytes at the end of each step.
  std::vector<Bytes> held;
  /// For a leak, those still alive at the last event; else all that outlived their step.
  std::vector<BlockId> blocks;
  /// Requested bytes at the last event; for a cycle, the most that piled up.
  Bytes bytes = 0;

  /// The parts of `bytes` that a search found, largest first.
  std::vector<HolderTotal> heldBy;
  /// If one list, dict or the like holds most of it: that, and the longest path that its parts have in
  /// common.
  HolderId container = kNoHolder;
  HolderTotal holder;
  /// If most blocks are held through views that are much smaller, the size of one of those.
  Bytes viewBytes = 0;
  /// The lines besides `site` whose blocks go into the same container.
  std::vector<SiteId> otherSites;

  bool hasNamedHolder(const Recording& recording) const {
    return container != kNoHolder && recording.holders[container].isInPython;
  }
};

/// Each list has the fastest first.
struct Growth {
  /// More blocks after every step.
  std::vector<Trend> leaks;
  /// The same number of blocks, but larger after every step.
  std::vector<Trend> growing;
  /// Blocks that pile up until Python's collector frees them.
  std::vector<Trend> cycles;
  /// Whether there are enough steps to say that there is no other leak.
  bool conclusive = false;
  /// If so, the total would have shown any steady growth from this many bytes a step.
  Bytes slowestVisible = 0;
};

/// docs/findings.md gives the rules.
Growth findGrowth(const DeviceIndex& index, const Steps& steps);

}  // namespace tidemark
