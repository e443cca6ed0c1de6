#pragma once

#include "core/index/subset.h"

namespace tidemark {

/// Sums over calls. What the recording cannot tell is empty.
struct ModuleCost {
  std::optional<Bytes> rssDelta;
  std::optional<Bytes> saved;
  /// No sum, but the most that it keeps at one time.
  std::optional<Bytes> activation;
  /// The change in allocated bytes from entry to exit.
  std::optional<Bytes> forwardDelta;
  std::optional<Bytes> backwardDelta;
  std::optional<Bytes> parameters;
  /// Requested bytes that it allocated in the range, and that it holds at the range's peak.
  std::optional<Bytes> allocated;
  std::optional<Bytes> heldAtPeak;
};

struct ModuleRow {
  std::string name;
  std::string className;
  /// An earlier row; row 0 stands for no module.
  std::size_t parent = 0;
  std::optional<std::int64_t> calls;
  /// Before the first call and after the last.
  std::optional<Bytes> rssBefore;
  std::optional<Bytes> rssAfter;
  /// The most that allocated bytes rose above their level at entry, in any call of it or of a child.
  std::optional<Bytes> forwardPeak;
  std::optional<Bytes> backwardPeak;
  ModuleCost inclusive;
  ModuleCost own;
  /// False if the filter hides all that it allocated.
  bool shown = true;
  /// In a ranking: the modules that it sums.
  std::vector<ModuleId> members;
};

/// By module id, over the calls that start in `range`. Allocated bytes obey the filter.
std::vector<ModuleRow> moduleCosts(const Subset& subset, Range range);

/// The same for one step, but with RSS over the whole run. Resident memory grows in the first steps, and then
/// stands still.
std::vector<ModuleRow> moduleCostsOfRun(const Subset& subset, Range step);

/// For a recording that names no modules: by the ids of FrameModules, with only what blocks can tell.
std::vector<ModuleRow> frameModuleCosts(const Subset& subset, Range range);

/// The blocks that one of those allocated, with its children's.
BlockMask blocksOfFrameModule(const DeviceIndex& index, ModuleId module);

}  // namespace tidemark
