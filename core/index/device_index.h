#pragma once

#include <memory>

#include "core/base/lazy.h"
#include "core/index/levels.h"
#include "core/index/live_index.h"
#include "core/index/roles.h"
#include "core/index/sites.h"

namespace tidemark {

/// What the user can say about a recording that the recording cannot.
struct Hints {
  /// See Sites.
  std::vector<std::string> ownPaths;
  /// The size of the card.
  std::optional<Bytes> capacity;

  bool operator==(const Hints&) const = default;
};

/// One device of a recording, with the indexes that all analyses share. Any thread may use it.
class DeviceIndex {
 public:
  DeviceIndex(std::shared_ptr<const Recording> recording, std::size_t deviceSlot, Hints hints = {});

  /// Built when first asked for.
  const Roles& roles() const;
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
};

}  // namespace tidemark
