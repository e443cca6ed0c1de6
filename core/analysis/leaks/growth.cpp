#include "core/analysis/leaks/growth.h"

#include <map>

#include "core/analysis/leaks/growth_rules.h"
#include "core/analysis/leaks/long_run.h"
#include "core/analysis/leaks/rising_total.h"
#include "core/analysis/leaks/trend_holders.h"
#include "core/base/cancellation.h"
#include "core/base/text.h"
#include "core/index/device_index.h"

namespace tidemark {
namespace {

class GrowthFinder {
 public:
  GrowthFinder(const DeviceIndex& index, const Steps& steps)
      : index_(index),
        roles_(index.roles()),
        blocks_(index.device.blocks),
        found_(steps),
        steps_(steps.list),
        leftovers_(index, steps) {
    for (BlockId id = index.device.blocksBornBefore(steps_.back().first); id < blocks_.size(); ++id)
      reachedInLastStep_.insert(placeOf(id));
  }

  Growth find() {
    Growth growth{.conclusive = steps_.size() >= kStepsToRuleOutLeaks};
    for (const BlockId id : leftovers_.bySite[OlderThanTrace]) {
      // Blocks from before the trace have no stack. Those that outlive the first step but are freed later may
      // be the old entries of a queue; see withUnnamedBlocks().
      if (!leftovers_.isKept(id)) unnamedFreed_.push_back(id);
    }
    // Samples say too little about one site to judge it alone.
    if (!sampled_) judgeEachSite(growth);
    judgeTotal(index_, found_, leftovers_, growth);
    for (std::vector<Trend>* trends : {&growth.leaks, &growth.cycles}) {
      if (!sampled_) *trends = mergeGraphs(std::move(*trends));
    }
    addHolders(index_, found_, growth);
    for (std::vector<Trend>* trends : {&growth.leaks, &growth.growing, &growth.cycles}) {
      std::ranges::stable_sort(*trends, std::greater(), &Trend::bytesPerStep);
    }
    return growth;
  }

 private:
  /// A site that grows slowly can hide in the noise of the total, so each is also judged alone.
  void judgeEachSite(Growth& growth) {
    for (const auto& [site, blocks] : leftovers_.bySite) {
      stopIfCancelled();
      if (site == OlderThanTrace || blocks.size() < 3) continue;
      // Cycles are tested first. Each collection spares a few blocks, and those alone would look like a leak.
      const bool regular = 2 * blocks.size() >= steps_.size();
      if (regular && addIfGrowingOrCycle(site, blocks, growth)) continue;
      std::vector<BlockId> recurring = recurringAmong(blocks);
      std::optional<Trend> leak = asLeak(site, recurring);
      // A line may hold many blocks from one step into the next, and their varying number can hide the few
      // that it keeps for good. So try again without them.
      if (!leak && std::erase_if(recurring, [&](BlockId id) { return isCarriedOver(id); }) > 0)
        leak = asLeak(site, recurring);
      if (leak) {
        growth.leaks.push_back(std::move(*leak));
      } else if (unnamedFreed_.empty()) {  // else it may be a queue, whose older entries have no site
        judgeSiteTotal(index_, found_, leftovers_, site, growth);
      }
    }
  }

  bool isCarriedOver(BlockId id) const {
    return !leftovers_.isKept(id) && blocks_[id].born > 0 &&
           leftovers_.stepFrom(blocks_[id].freed) <= leftovers_.stepFrom(blocks_[id].born) + 1;
  }
  StackId placeOf(BlockId id) const { return roles_[blocks_[id].stack].place; }

  /// One line of the user's can call a whole library. Many one-off allocations in there would add up to false
  /// growth, and its working memory could hide real growth. So this keeps only the blocks of those library
  /// lines that keep memory in three steps or more.
  std::vector<BlockId> recurringAmong(std::vector<BlockId> blocks) {
    struct Occasions {
      std::size_t count = 0;
      std::optional<std::size_t> lastStep;
    };
    HashMap<FrameId, Occasions> byLine;
    for (const BlockId id : blocks) {
      if (!leftovers_.isKept(id)) continue;
      Occasions& occasions = byLine[lineOf(id)];
      const std::size_t step = leftovers_.stepFrom(blocks_[id].born);
      if (blocks_[id].born < steps_.front().first) {
        occasions.count += blocks_[id].born == 0;
      } else {
        occasions.count += std::exchange(occasions.lastStep, step) != step;
      }
    }
    std::erase_if(blocks, [&](BlockId id) {
      const Occasions& occasions = byLine[lineOf(id)];
      return occasions.count < 3 || !occasions.lastStep;
    });
    return blocks;
  }

  /// The innermost frame that is not plumbing.
  FrameId lineOf(BlockId id) {
    const FrameId innermost = index_.stacks.innermost(blocks_[id].stack);
    if (blocks_[id].stack != kEmptyStack && index_.sites.kind(innermost) != FrameKind::Plumbing)
      return innermost;
    const auto [known, added] = lines_.try_emplace(blocks_[id].stack);
    if (added) known->second = index_.sites.fold(known->first, Fold::NoPlumbing).front();
    return known->second;
  }

  /// A block from before the trace that is freed in it has no stack. If the site has such a size, or frees
  /// it itself, the site is a queue that is dropping its old entries.
  std::vector<BlockId> withUnnamedBlocks(SiteId site, std::vector<BlockId> blocks) const {
    if (unnamedFreed_.empty()) return blocks;
    HashSet<Bytes> sizes;
    for (const BlockId id : blocks) sizes.insert(blocks_[id].requested);
    const auto frees = [&](BlockId id) { return index_.sites.of(blocks_[id].freeStack) == site; };
    // Where the site frees some itself, others of the same size belong to another site.
    const bool freesItself = std::ranges::any_of(unnamedFreed_, frees);
    const bool hasOlder = blocks_[blocks.front()].born == 0;
    for (const BlockId id : unnamedFreed_) {
      if (freesItself ? frees(id) : !hasOlder && sizes.contains(blocks_[id].requested)) blocks.push_back(id);
    }
    return blocks;
  }

  std::optional<Trend> asLeak(SiteId site, const std::vector<BlockId>& leftovers) const {
    Trend leak{.site = site};
    std::ranges::copy_if(leftovers, std::back_inserter(leak.blocks),
                         [&](BlockId id) { return leftovers_.isKept(id); });
    if (leak.blocks.size() < 3 || blocks_[leak.blocks.back()].born < steps_.front().first)
      return std::nullopt;
    leak.stack = blocks_[leak.blocks[leak.blocks.size() / 2]].stack;
    const Holdings held = leftovers_.holdingsOf(leftovers);
    std::optional<Rise> rise = judge(held, leak);
    if (rise && !unnamedFreed_.empty())
      rise = judge(leftovers_.holdingsOf(withUnnamedBlocks(site, leftovers)), leak);
    if (!rise) return std::nullopt;
    leak.bytesPerStep = rise->bytesPerStep;
    leak.interval = rise->interval;
    leak.held = held.bytes;
    for (const BlockId id : leak.blocks) leak.bytes += blocks_[id].requested;
    return leak;
  }

  std::optional<Rise> judge(const Holdings& held, const Trend& leak) const {
    // The trace may stop before the last step gets to the site, or while the site holds working memory.
    const std::size_t all = steps_.size();
    const bool reached = reachedInLastStep_.contains(placeOf(leak.blocks.back())) &&
                         (all < 2 || held.counts[all - 1] >= held.counts[all - 2]);
    const bool released = all > 1 && held.counts[all - 1] < held.counts[all - 2];
    const bool overshoots =
        all > 2 && held.counts[all - 1] - held.counts[all - 2] > held.counts[all - 2] - held.counts[0];
    const std::size_t whole = released || (reached && !overshoots) ? all : all - 1;
    if (auto rise =
            steadyLeak(std::span(held.counts).first(whole), std::span(held.bytes).first(whole), held.before))
      return rise;
    return leakFromBeforeTrace(leak, std::span(held.counts).first(whole));
  }

  /// For a trace that holds too few steps to show a trend. Blocks that are older than the trace and still
  /// alive have their stacks, so many of them from the same place show that the growth has gone on for long.
  std::optional<Rise> leakFromBeforeTrace(const Trend& leak, std::span<const std::int64_t> counts) const {
    const auto traced =
        std::ranges::partition_point(leak.blocks, [&](BlockId id) { return blocks_[id].born == 0; });
    if (counts.empty() || traced == leak.blocks.end()) return std::nullopt;

    const auto older = std::count_if(leak.blocks.begin(), traced,
                                     [&](BlockId id) { return placeOf(id) == placeOf(*traced); });
    Bytes gained = 0;
    std::vector<std::size_t> risingSteps;
    std::int64_t added = 0;
    for (const BlockId id : std::span(traced, leak.blocks.end())) {
      if (blocks_[id].born < steps_.front().first || leftovers_.stepFrom(blocks_[id].born) >= counts.size())
        continue;
      gained += blocks_[id].requested;
      ++added;
      if (risingSteps.empty() || risingSteps.back() != leftovers_.stepFrom(blocks_[id].born))
        risingSteps.push_back(leftovers_.stepFrom(blocks_[id].born));
    }
    const std::int64_t rises = std::ssize(risingSteps);
    if (rises == 0 || older * rises < 3 * added || !std::ranges::is_sorted(counts)) return std::nullopt;
    // A cache also adds an entry now and then, but of another size each time.
    const auto likeTraced = std::count_if(leak.blocks.begin(), traced, [&](BlockId id) {
      return blocks_[id].requested == blocks_[*traced].requested;
    });
    if (rises < std::ssize(counts) && 2 * likeTraced < older) return std::nullopt;
    // Nothing may have been dropped to make room, in the trace or from before it.
    const std::int64_t before = counts.back() - added;
    const bool dropped = std::ranges::any_of(
        unnamedFreed_, [&](BlockId id) { return index_.sites.of(blocks_[id].freeStack) == leak.site; });
    const std::size_t interval =
        rises > 1 ? (risingSteps.back() - risingSteps.front()) / (rises - 1) : counts.size();
    if (dropped || counts.front() < before || counts.size() - 1 - risingSteps.back() >= interval)
      return std::nullopt;
    return Rise{gained / (rises * static_cast<Bytes>(interval)), interval};
  }

  bool addIfGrowingOrCycle(SiteId site, const std::vector<BlockId>& blocks, Growth& growth) const {
    Holdings held = leftovers_.holdingsOf(blocks);
    Trend trend{.site = site, .stack = blocks_[blocks.back()].stack, .held = held.bytes, .blocks = blocks};
    const std::size_t all = steps_.size();
    // The trace may stop before the last step gets to the site, or while it holds an old block and its
    // successor.
    const bool replacing = all > 2 && held.counts[all - 1] > held.counts[all - 2] &&
                           held.counts[all - 2] == held.counts[all - 3];
    const std::size_t whole =
        all - (reachedInLastStep_.contains(placeOf(blocks.back())) && !replacing ? 0 : 1);
    if (whole == 0) return false;
    const auto counts = std::span(held.counts).first(whole);
    if (const auto rise = steadyEnlargement(counts, std::span(held.bytes).first(whole))) {
      trend.bytesPerStep = rise->bytesPerStep;
      trend.bytes = held.bytes[whole - 1];
      growth.growing.push_back(std::move(trend));
    } else if (const auto drops = collapses(counts); !drops.empty() && freedByCollector(blocks, drops)) {
      trend.bytesPerStep = held.bytes[drops.front() - 1] - held.bytes[drops.front() - 2];
      trend.bytes = std::ranges::max(held.bytes);
      growth.cycles.push_back(std::move(trend));
    } else {
      return false;
    }
    return true;
  }

  /// The collector runs wherever Python happens to make an object, so its frees come from inside libraries or
  /// from a different line each time. `list.clear()` is always on the same line of the user's.
  bool freedByCollector(const std::vector<BlockId>& blocks, const std::vector<std::size_t>& drops) const {
    HashSet<FrameId> lines;
    bool elsewhere = false;
    for (const std::size_t step : drops) {
      const auto oldest =
          std::ranges::find_if(blocks, [&](BlockId id) { return steps_[step].contains(blocks_[id].freed); });
      if (oldest == blocks.end() || leftovers_.stepFrom(blocks_[*oldest].born) + 2 > step) continue;
      for (const FrameId frame : index_.stacks.frames(blocks_[*oldest].freeStack)) {
        if (containsAny(index_.stacks.function(frame), {"gc_collect", "PyGC_Collect"})) return true;
        if (!index_.sites.isPython(frame)) continue;
        // These two are where a module's attribute, and a function under no_grad(), let go of their tensors.
        elsewhere |= contains("/" + index_.sites.path(frame), "/torch/") &&
                     !isOneOf(index_.stacks.function(frame), {"__setattr__", "decorate_context"});
        lines.insert(frame);
        break;
      }
    }
    return !index_.device.has.collections && (elsewhere || lines.size() > 1 || sparesSome(blocks));
  }

  /// Whether some block outlived newer ones from the same place. That is a sign of Python's collector: it
  /// moves what is still in use to an older generation, which it looks at less often. A list that is cleared
  /// frees them all.
  bool sparesSome(const std::vector<BlockId>& blocks) const {
    HashMap<StackId, std::size_t> lastFreedIn;
    return std::ranges::any_of(blocks, [&](BlockId id) {
      const Block& block = blocks_[id];
      const std::size_t freedIn = leftovers_.stepFrom(block.freed);
      std::size_t& olderFreedIn = lastFreedIn[placeOf(id)];
      olderFreedIn = std::max(olderFreedIn, freedIn);
      // What is gone by the end of the next step is just working memory.
      return freedIn < olderFreedIn && freedIn > leftovers_.stepFrom(block.born) + 1;
    });
  }

  /// The line of the user's that called the model, if `stack` is inside one.
  std::optional<StackId> modelCall(StackId stack) const {
    const StackId call = roles_[stack].moduleCall;
    return call == kEmptyStack ? std::nullopt : std::optional(index_.stacks.caller(call));
  }

  /// Keeping an output that was never backpropagated keeps every layer's tensors. Those are one finding,
  /// for the line that called the model.
  std::vector<Trend> mergeGraphs(std::vector<Trend> trends) {
    std::map<SiteId, std::vector<Trend>> byCaller;
    std::vector<Trend> merged;
    for (Trend& trend : trends) {
      const auto call = modelCall(trend.stack);
      (call ? byCaller[index_.sites.of(*call)] : merged).push_back(std::move(trend));
    }
    for (auto& [caller, parts] : byCaller) {
      HashSet<FrameId> lines;
      for (const Trend& part : parts) {
        for (const BlockId id : part.blocks) lines.insert(lineOf(id));
      }
      if (lines.size() < 3) {
        std::ranges::move(parts, std::back_inserter(merged));
        continue;
      }
      const auto ends = std::ranges::stable_partition(
          merged, [&](const Trend& other) { return !isEndOfGraph(other, caller, parts[0]); });
      std::ranges::move(ends, std::back_inserter(parts));
      merged.erase(ends.begin(), ends.end());
      merged.push_back(sum(caller, parts));
    }
    return merged;
  }

  /// The graph also keeps its input and its loss, which the calling function or a library makes in the same
  /// pass.
  bool isEndOfGraph(const Trend& other, SiteId caller, const Trend& part) const {
    const Frame& line = index_.stacks.frame(other.site);
    const Frame& call = index_.stacks.frame(caller);
    const bool beside = line.file == call.file && line.function == call.function;
    if (other.blocks.size() < 2) return false;
    if (other.keepsGraph || (!beside && index_.sites.kind(other.site) == FrameKind::Own)) return false;
    // Not the last step, which the trace may stop in.
    const Moment from = blocks_[other.blocks[other.blocks.size() - 2]].born;
    const auto inGraph = std::ranges::lower_bound(part.blocks, steps_[leftovers_.stepFrom(from)].first, {},
                                                  [&](BlockId id) { return blocks_[id].born; });
    const Moment to = inGraph == part.blocks.end() ? kNever : blocks_[*inGraph].born;
    return other.site == caller ||
           (leftovers_.stepFrom(from) == leftovers_.stepFrom(to) && other.interval == part.interval &&
            !anyStartsIn(found_.backwardPasses, {std::min(from, to), std::max(from, to)}));
  }

  Trend sum(SiteId caller, const std::vector<Trend>& parts) const {
    Trend graph{.site = caller,
                .stack = *modelCall(parts[0].stack),
                .interval = parts[0].interval,
                .keepsGraph = true};
    graph.held.resize(steps_.size());
    for (const Trend& part : parts) {
      graph.bytesPerStep += part.bytesPerStep;
      graph.bytes += part.bytes;
      std::ranges::transform(graph.held, part.held, graph.held.begin(), std::plus());
      graph.blocks.insert(graph.blocks.end(), part.blocks.begin(), part.blocks.end());
    }
    std::ranges::sort(graph.blocks);
    return graph;
  }

  const DeviceIndex& index_;
  const Roles& roles_;
  const std::vector<Block>& blocks_;
  const Steps& found_;
  const std::vector<Range>& steps_;
  Leftovers leftovers_;
  bool sampled_ = index_.device.kind == DeviceKind::Heap;
  std::vector<BlockId> unnamedFreed_;
  HashSet<StackId> reachedInLastStep_;
  HashMap<StackId, FrameId> lines_;
};

}  // namespace

Growth findGrowth(const DeviceIndex& index, const Steps& steps) {
  if (steps.list.empty()) return {};
  if (!steps.outline) return GrowthFinder(index, steps).find();
  return joinScales(index, steps, GrowthFinder(index, *steps.outline).find(),
                    GrowthFinder(index, *steps.newest).find());
}

}  // namespace tidemark
