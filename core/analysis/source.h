#pragma once

#include <memory>

#include "core/analysis/categories.h"
#include "core/analysis/growth.h"
#include "core/analysis/levels.h"
#include "core/analysis/live_index.h"
#include "core/analysis/roles.h"
#include "core/analysis/sites.h"
#include "core/analysis/steps.h"
#include "core/analysis/what_if.h"
#include "core/base/lazy.h"

namespace tidemark {

/// What the user can say about a recording that the recording cannot.
struct Hints {
  /// See Sites.
  std::vector<std::string> ownPaths;
  /// The size of the card.
  std::optional<Bytes> capacity;

  bool operator==(const Hints&) const = default;
};

/// One device of a recording, with all that is derived from it before any filter.
/// The analyses run when first asked for. Any thread may use it.
class Source {
 public:
  Source(std::shared_ptr<const Recording> recording, std::size_t deviceSlot, Hints hints = {});

  const Roles& roles() const;
  const Steps& steps() const;
  /// The peak of each step, of all blocks.
  const std::vector<Peak>& stepPeaks() const;
  /// By block.
  const std::vector<Category>& categories() const;
  const Growth& growth() const;
  /// See adviseOnAllocator().
  const WhatIf& advice() const;

  SiteId siteOf(BlockId block) const { return sites.of(device.blocks[block].stack); }

  const std::shared_ptr<const Recording> recording;
  const StackTable& stacks;
  const Device& device;
  const Hints hints;
  const Sites sites;
  const LiveIndex live;
  const Levels levels;

 private:
  Lazy<Roles> roles_;
  Lazy<Steps> steps_;
  Lazy<std::vector<Peak>> stepPeaks_;
  Lazy<std::vector<Category>> categories_;
  Lazy<Growth> growth_;
  Lazy<WhatIf> advice_;
};

/// The slot in `recording.devices` for "0", "cuda:0", "cpu" or "host". Throws InputError.
std::size_t findDevice(const Recording& recording, std::string_view name);

/// The device to show first: one that ran out of memory, else the one with the most to show.
std::size_t busiestDevice(const Recording& recording);

}  // namespace tidemark
