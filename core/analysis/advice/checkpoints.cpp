#include "core/analysis/advice/checkpoints.h"

#include "core/analysis/advice/module_groups.h"

namespace tidemark {
namespace {

using Call = ModuleGroups::Call;

/// What checkpointing does to one call.
class Recomputation {
 public:
  Recomputation(const Evidence& evidence, const Call& call)
      : evidence_(evidence), device_(evidence.index.device), call_(call) {
    const std::vector<Range>& passes = evidence.steps.backwardPasses;
    const auto pass = firstEndingFrom(passes, call.returnsAfter + 1);
    const auto oom = std::ranges::lower_bound(device_.ooms, call.returnsAfter, {}, &Oom::moment);
    const bool fails = oom != device_.ooms.end() && (pass == passes.end() || oom->moment <= pass->last);
    if (pass == passes.end() && !fails) return;
    // A pass starts at its first allocation, which the frees of its first nodes may precede.
    const Range dies = fails
                           ? Range{std::min(oom->moment, pass == passes.end() ? kNever : pass->first), kNever}
                           : Range{pass->first, evidence.nextAllocationAfter(pass->last)};
    if (fails) failsAt_ = oom->moment;
    for (BlockId id = call.end; id > call.first;) {
      id = id - 1;
      const Block& block = device_.blocks[id];
      if (block.freed <= call.returnsAfter) continue;
      if (output_ == kNoBlock) {
        output_ = id;
      } else if (dies.contains(block.freed) && evidence.categories[id] != Category::Workspace) {
        saved_.push_back(id);
      }
    }
  }

  void addTo(Rewrite& rewrite) const {
    if (saved_.empty()) return;
    const auto freedOf = [&](BlockId id) { return device_.blocks[id].freed; };
    const auto [firstFreed, lastFreed] = std::ranges::minmax(saved_ | std::views::transform(freedOf));
    for (const BlockId id : saved_) rewrite.shortened.push_back({id, call_.returnsAfter + 1});
    keepInput(lastFreed, rewrite);
    if (firstFreed > failsAt_) return;

    const Moment again = beforeNode(firstFreed);
    Bytes bytes = 0;
    for (const BlockId id : saved_ | std::views::reverse) {
      rewrite.added.push_back({again, freedOf(id), device_.blocks[id].size, id});
      bytes += device_.blocks[id].size;
    }
    // It makes its temporaries again too.
    const Moment start = device_.blocks[call_.first].born;
    const Bytes rise = std::ranges::max(evidence_.allocated.subspan(start, call_.returnsAfter + 1 - start)) -
                       evidence_.allocated[start - 1];
    if (rise > bytes) rewrite.added.push_back({again, again + 1, rise - bytes, saved_.front()});
  }

 private:
  /// A node allocates its results, and then frees what it had saved.
  Moment beforeNode(Moment freed) const {
    const auto allocates = [&](Moment moment) { return device_.events[moment - 1].action == Action::Alloc; };
    Moment moment = freed - 1;
    while (moment > call_.returnsAfter + 1 && !allocates(moment)) --moment;
    while (moment > call_.returnsAfter + 1 && allocates(moment - 1)) --moment;
    // It may have freed scratch on the way. Where nodes have stacks, those tell how far back it goes.
    BlockId first = device_.blocksBornBefore(moment);
    if (first < device_.blocks.size() && !StackTable::isPlaceholder(device_.blocks[first].stack)) {
      while (first > call_.end && device_.blocks[first - 1].stack == device_.blocks[first].stack)
        first = first - 1;
      moment = std::min(moment, device_.blocks[first].born);
    }
    return std::max(moment - 1, call_.returnsAfter + 1);
  }

  /// A checkpoint keeps its input, which may not have been saved before. That is taken to be the newest block
  /// like the output.
  void keepInput(Moment until, Rewrite& rewrite) const {
    constexpr std::uint32_t kFurthest = 64;
    const Moment start = device_.blocks[call_.first].born;
    for (const Block& block :
         device_.blocks | std::views::take(call_.first) | std::views::reverse | std::views::take(kFurthest)) {
      if (block.requested != device_.blocks[output_].requested || !block.liveAt(start)) continue;
      if (block.released < until)
        rewrite.added.push_back({block.released, until, block.size, saved_.front()});
      return;
    }
  }

  const Evidence& evidence_;
  const Device& device_;
  Call call_;
  BlockId output_ = kNoBlock;
  /// Newest first.
  std::vector<BlockId> saved_;
  Moment failsAt_ = kNever;
};

/// The user's line that makes the call.
SiteId callerOf(const DeviceIndex& index, const Call& call) {
  const StackTable& stacks = index.stacks;
  StackId common = index.device.blocks[call.first].stack;
  for (BlockId id = call.first; id < call.end; ++id) {
    for (StackId other = index.device.blocks[id].stack; other != common;) {
      StackId& later = common > other ? common : other;
      later = stacks.caller(later);
    }
  }
  // A `forward` of one line has that line in common too.
  for (StackId stack = common; stack != kEmptyStack; stack = stacks.caller(stack)) {
    if (stacks.function(stacks.innermost(stack)) == "_call_impl") return index.sites.of(stack);
  }
  return index.sites.of(common);
}

}  // namespace

std::vector<Advice> findCheckpoints(const Evidence& evidence) {
  constexpr std::size_t kMostTried = 4;
  const Device& device = evidence.index.device;
  const auto isActivation = [&](BlockId id) { return evidence.categories[id] == Category::Activations; };
  Bytes activations = 0;
  for (const BlockId id : evidence.atPeak | std::views::filter(isActivation))
    activations += device.blocks[id].size;
  if (activations < evidence.leastSaving()) return {};

  const ModuleGroups groups(evidence.index);
  std::map<ModuleGroups::Group, Bytes> held;
  for (const BlockId id : evidence.atPeak | std::views::filter(isActivation)) {
    for (const ModuleGroups::Group group : groups.around(id)) held[group] += device.blocks[id].size;
  }
  std::vector<std::pair<ModuleGroups::Group, Bytes>> largest(held.begin(), held.end());
  std::ranges::stable_sort(largest, std::greater(), [](const auto& entry) { return entry.second; });

  std::vector<Advice> found;
  for (const auto& [group, bytes] : largest) {
    if (bytes < evidence.leastSaving() || found.size() == kMostTried) break;
    Advice advice{.kind = Advice::Kind::Checkpoint,
                  .subject = groups.nameOf(group),
                  .isInferred = groups.areInferred()};
    const std::vector<Call> calls = groups.callsOf(group);
    for (const Call& call : calls) Recomputation(evidence, call).addTo(advice.rewrite);
    if (advice.rewrite.shortened.empty()) continue;
    advice.site = callerOf(evidence.index, calls.back());
    found.push_back(std::move(advice));
  }
  return found;
}

}  // namespace tidemark
