#pragma once

#include <optional>

#include "core/index/device_index.h"
#include "core/model/frame_modules.h"

namespace tidemark {

/// Modules whose names differ only in their numbers. Where a recording names none, they are told from frames.
class ModuleGroups {
 public:
  using Group = std::uint32_t;
  /// The blocks that one forward call made.
  struct Call {
    BlockId first;
    BlockId end;
    Moment returnsAfter = 0;
  };

  /// `index` must outlive this.
  explicit ModuleGroups(const DeviceIndex& index);

  /// Those that were running when the block was made, but for the whole model.
  std::vector<Group> around(BlockId block) const;
  std::vector<Call> callsOf(Group group) const;
  bool areInferred() const { return inferred_.has_value(); }
  /// "layers.*", or if they are inferred, words such as "the module called at model.py:54 (forward)".
  const std::string& nameOf(Group group) const { return names_[group]; }

 private:
  ModuleId moduleOf(BlockId block) const;
  std::vector<Call> callsInStacks(Group group) const;

  const DeviceIndex& index_;
  std::optional<FrameModules> inferred_;
  /// By module.
  std::vector<ModuleId> parents_;
  std::vector<Group> groups_;
  std::vector<std::string> names_;
};

}  // namespace tidemark
