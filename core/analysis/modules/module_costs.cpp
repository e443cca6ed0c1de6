#include "core/analysis/modules/module_costs.h"

#include <ranges>

#include "core/analysis/modules/activation_meter.h"
#include "core/base/cancellation.h"
#include "core/model/frame_modules.h"

namespace tidemark {
namespace {

void add(std::optional<Bytes>& total, std::optional<Bytes> part, Bytes sign = 1) {
  if (part) total = total.value_or(0) + (sign * *part);
}

void add(ModuleCost& total, const ModuleCost& part, Bytes sign = 1) {
  for (const auto figure :
       {&ModuleCost::rssDelta, &ModuleCost::saved, &ModuleCost::forwardDelta, &ModuleCost::backwardDelta}) {
    add(total.*figure, part.*figure, sign);
  }
}

/// Adds what the blocks tell, and hides the rows that the filter leaves none of.
template <class ModuleOf>
void addBlocks(std::vector<ModuleRow>& rows, const Subset& subset, Range range, ModuleOf moduleOf) {
  const auto count = [&](const std::vector<BlockId>& blocks, std::optional<Bytes> ModuleCost::* figure) {
    for (ModuleRow& row : rows) row.own.*figure = row.inclusive.*figure = 0;
    for (const BlockId id : blocks) {
      const Block& block = subset.index.device.blocks[id];
      *(rows[moduleOf(block)].own.*figure) += block.requested;
    }
    for (std::size_t id = rows.size(); id-- > 1;) {
      add(rows[id].inclusive.*figure, rows[id].own.*figure);
      add(rows[rows[id].parent].inclusive.*figure, rows[id].inclusive.*figure);
    }
  };
  count(subset.allocatedIn(range), &ModuleCost::allocated);
  count(subset.liveAt(subset.levels().peak(range).moment), &ModuleCost::heldAtPeak);
  for (ModuleRow& row : rows)
    row.shown = subset.isWhole() || row.inclusive.allocated > 0 || row.inclusive.heldAtPeak > 0;
}

class CostTable {
 public:
  explicit CostTable(const Subset& subset)
      : subset_(subset),
        modules_(subset.index.recording->modules),
        activations_(subset.index.device, 2 * modules_.size()) {
    const StackTable& stacks = subset.index.stacks;
    for (const Module& module : modules_) {
      rows.push_back(
          {std::string(stacks.text(module.name)), std::string(stacks.text(module.className)), module.parent});
      rows.back().calls = 0;
      rows.back().own.parameters = rows.back().inclusive.parameters = module.parameterBytes;
    }
    for (std::size_t id = rows.size(); id-- > 1;)
      add(rows[rows[id].parent].inclusive.parameters, rows[id].inclusive.parameters);
    openWithin_.resize(rows.size());
  }

  void count(const ModuleCall& call) {
    const Bytes atEntry = subset_.levels().at(call.range.first).allocated;
    ModuleCost cost{.saved = call.saved};
    (call.backward ? cost.backwardDelta : cost.forwardDelta) =
        subset_.levels().at(call.range.last).allocated - atEntry;
    enter(call, cost, subset_.levels().peak(call.range).level.allocated - atEntry);
    countActivations(call);
  }

  /// It is far quicker.
  void countRss(const ModuleCall& call) { enter(call, {}, 0); }

  std::vector<ModuleRow> rows;

 private:
  void enter(const ModuleCall& call, ModuleCost cost, Bytes rise) {
    stopIfCancelled();
    while (!open_.empty() && open_.back()->depth >= call.depth) {
      for (ModuleId id = open_.back()->module; id != kNoModule; id = modules_[id].parent) {
        if (--openWithin_[id] == 0) openRows_.pop_back();
      }
      open_.pop_back();
    }
    if (call.rssBefore && call.rssAfter) cost.rssDelta = *call.rssAfter - *call.rssBefore;
    // A container such as a ModuleList is never called, so every ancestor that has no open call counts it.
    for (ModuleId id = call.module; id != kNoModule; id = modules_[id].parent) {
      if (openWithin_[id]++ > 0) continue;
      openRows_.push_back(id);
      ModuleRow& row = rows[id];
      add(row.inclusive, cost);
      std::optional<Bytes>& peak = call.backward ? row.backwardPeak : row.forwardPeak;
      peak = std::max(peak.value_or(0), rise);
      if (!row.rssBefore) row.rssBefore = call.rssBefore;
      if (call.rssAfter) row.rssAfter = call.rssAfter;
    }
    ModuleRow& row = rows[call.module];
    *row.calls += !call.backward;
    add(row.own, cost);
    if (!open_.empty()) add(rows[open_.back()->module].own, cost, -1);
    open_.push_back(&call);
  }

  /// A module's account with its children is its id. Its own comes after all of those.
  void countActivations(const ModuleCall& call) {
    if (open_.size() == 1)
      call.backward ? activations_.startBackward() : activations_.startForward(call.range);
    if (!call.saved) return;
    const ActivationMeter::Account own = modules_.size() + call.module;
    for (const KeptStorage& storage :
         std::span(subset_.index.recording->keptStorages).subspan(call.firstKept, call.keptCount)) {
      activations_.keep(own, storage);
      for (const ModuleId id : openRows_) activations_.keep(id, storage);
    }
    rows[call.module].own.activation = activations_.highest(own);
    for (const ModuleId id : openRows_) rows[id].inclusive.activation = activations_.highest(id);
  }

  const Subset& subset_;
  const std::vector<Module>& modules_;
  std::vector<const ModuleCall*> open_;
  std::vector<std::uint32_t> openWithin_;  // by module: the open calls of it and its descendants
  std::vector<ModuleId> openRows_;         // the modules that have any
  ActivationMeter activations_;
};

}  // namespace

std::vector<ModuleRow> moduleCosts(const Subset& subset, Range range) {
  CostTable table(subset);
  for (const ModuleCall& call : subset.index.device.callsIn(range)) table.count(call);
  // A child may be called after its parent has freed something, and so rise further.
  for (const ModuleRow& row : table.rows | std::views::drop(1) | std::views::reverse) {
    ModuleRow& parent = table.rows[row.parent];
    parent.forwardPeak = std::max(parent.forwardPeak, row.forwardPeak);
    parent.backwardPeak = std::max(parent.backwardPeak, row.backwardPeak);
  }
  const std::vector<Context>& contexts = subset.index.recording->contexts;
  if (table.rows.size() > 1)
    addBlocks(table.rows, subset, range, [&](const Block& block) { return contexts[block.context].module; });
  return std::move(table.rows);
}

std::vector<ModuleRow> moduleCostsOfRun(const Subset& subset, Range step) {
  CostTable run(subset);
  for (const ModuleCall& call : subset.index.device.moduleCalls) {
    if (!call.backward) run.countRss(call);
  }
  std::vector<ModuleRow> rows = moduleCosts(subset, step);
  for (const auto& [row, ofRun] : std::views::zip(rows, run.rows)) {
    row.inclusive.rssDelta = ofRun.inclusive.rssDelta;
    row.own.rssDelta = ofRun.own.rssDelta;
    row.rssBefore = ofRun.rssBefore;
    row.rssAfter = ofRun.rssAfter;
  }
  return rows;
}

std::vector<ModuleRow> frameModuleCosts(const Subset& subset, Range range) {
  const FrameModules inferred(subset.index.stacks);
  std::vector<ModuleRow> rows;
  rows.reserve(inferred.modules.size());
  for (const FrameModules::Entry& entry : inferred.modules)
    rows.push_back({entry.name, entry.className, entry.parent});
  addBlocks(rows, subset, range, [&](const Block& block) { return inferred.of[block.stack]; });
  return rows;
}

BlockMask blocksOfFrameModule(const DeviceIndex& index, ModuleId module) {
  const FrameModules inferred(index.stacks);
  std::vector<char> within(inferred.modules.size());
  for (ModuleId id = module; id < within.size(); ++id)
    within[id] = id == module || within[inferred.modules[id].parent];
  BlockMask mask;
  mask.reserve(index.device.blocks.size());
  for (const Block& block : index.device.blocks) mask.push_back(within[inferred.of[block.stack]]);
  return mask;
}

}  // namespace tidemark
